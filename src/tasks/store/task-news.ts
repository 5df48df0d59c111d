import { Injectable } from '@nestjs/common';
import { Database } from '../../database/database.js';
import type { TaskEvent } from '../task-event.js';
import type { TaskRecord } from '../task.js';
import type { StoredTask } from './task-store.js';
import type { LogSpan } from './task-writes.js';

/** Some of a task's events, and its record as of the event `revision`. */
export interface News extends StoredTask {
  revision: number;
}

type Row = TaskRecord & { revision: number; checkpoint: string | null; events: string[] };

const SPANS =
  'unnest($1::bigint[], $2::bigint[], $3::bigint[]) WITH ORDINALITY AS spans (serial, after, through, place)';

const READ_SPANS = `SELECT serial, id, context_id AS "contextId", owner, skill, created_at AS "createdAt",
    expires_at AS "expiresAt", node, checkpoint, revision,
    ARRAY(SELECT body FROM task_events WHERE task = serial AND number > after
      AND number <= COALESCE(through, revision) ORDER BY number) AS events
  FROM ${SPANS} JOIN tasks USING (serial) ORDER BY place`;

/** Reads what other nodes have added to tasks. Only PostgreSQL is asked. */
@Injectable()
export class TaskNews {
  constructor(private readonly database: Database) {}

  /** For each span, its task's record and the events that it covers. */
  async readSpans(spans: LogSpan[]): Promise<News[]> {
    const rows = await this.database.reader.query<Row[]>(READ_SPANS, columnsOf(spans));
    return rows.map(({ revision, events, contextId, checkpoint, ...record }) => ({
      record: {
        ...record,
        contextId: JSON.parse(contextId) as string,
        checkpoint: checkpoint === null ? undefined : (JSON.parse(checkpoint) as unknown),
      },
      revision,
      events: events.map((body) => JSON.parse(body) as TaskEvent),
      size: events.reduce((sum, body) => sum + body.length, 0),
    }));
  }

  /** The serials of the tasks that have events in these spans. */
  async thatMovedOn(spans: LogSpan[]): Promise<number[]> {
    if (spans.length === 0) return [];
    const sql = `SELECT serial FROM ${SPANS} JOIN tasks USING (serial) WHERE revision > after`;
    return (await this.database.reader.query<{ serial: number }[]>(sql, columnsOf(spans))).map(({ serial }) => serial);
  }
}

/** Leaves out what the reader has come by since it asked, so that its size is not counted twice. */
export function newsAfter(news: News, revision: number): News {
  const known = news.events.filter(({ number }) => number <= revision);
  const size = known.reduce((left, event) => left - JSON.stringify(event).length, news.size);
  return { ...news, events: news.events.slice(known.length), size };
}

function columnsOf(spans: LogSpan[]): unknown[][] {
  return (['serial', 'after', 'through'] as const).map((name) => spans.map((span) => span[name] ?? null));
}
