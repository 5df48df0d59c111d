import { Injectable } from '@nestjs/common';
import { Database } from '../database/database.js';
import type { TaskEvent } from '../tasks/task-event.js';
import type { TaskRecord } from '../tasks/task.js';
import type { PushConfigEntity } from './push-config.entity.js';

/** A live config, its task, and the first event that its receiver has yet to hear of. */
export interface Pending {
  config: Omit<PushConfigEntity, 'task' | 'id' | 'state' | 'setAt' | 'attemptedAt' | 'lastError'>;
  task: TaskRecord;
  event: TaskEvent | undefined;
}

type Row = Pending['config'] & TaskRecord & { body: string | null };

/** The opening notification can be of any event. After it, 0.3 has none for output. */
const PENDING = `SELECT key, version, receiver, sealed, cursor, horizon, attempts, failing_since AS "failingSince",
    retry_at AS "retryAt", serial, tasks.id, context_id AS "contextId", owner, skill, created_at AS "createdAt",
    expires_at AS "expiresAt", node,
    (SELECT body FROM task_events WHERE task = serial AND number > cursor
      AND (horizon IS NULL OR type = 'status' OR (type = 'chunk' AND version <> '0.3')) ORDER BY number LIMIT 1) AS body
  FROM push_configs config JOIN tasks ON serial = config.task
  WHERE config.task = $1 AND config.id = $2 AND config.state = 'live'`;

const SPAN = 'SELECT body FROM task_events WHERE task = $1 AND number > $2 AND number <= $3';

const KINDS = { all: '', statuses: "AND type = 'status'", small: 'AND octet_length(body) <= 4096' };

/** Reads what is to be sent. In plain SQL, as building a query costs more than all else in a delivery. */
@Injectable()
export class Outbox {
  constructor(private readonly database: Database) {}

  async pending(task: number, configId: string): Promise<Pending | undefined> {
    const [row] = await this.database.reader.query<Row[]>(PENDING, [task, configId]);
    if (!row) return undefined;
    const { serial, id, contextId, owner, skill, createdAt, expiresAt, node, body, ...config } = row;
    return {
      config,
      task: { serial, id, contextId: JSON.parse(contextId) as string, owner, skill, createdAt, expiresAt, node },
      event: body === null ? undefined : (JSON.parse(body) as TaskEvent),
    };
  }

  /** From the store: an open task counts its events as committed a moment later. */
  async events(task: number, after: number, through: number, kind: keyof typeof KINDS): Promise<TaskEvent[]> {
    if (through <= after) return [];
    const sql = `${SPAN} ${KINDS[kind]} ORDER BY number`;
    const rows = await this.database.reader.query<{ body: string }[]>(sql, [task, after, through]);
    return rows.map(({ body }) => JSON.parse(body) as TaskEvent);
  }
}
