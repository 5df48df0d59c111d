import { hash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { excerpt, RequestError } from '../common/errors.js';
import { Database } from '../database/database.js';
import { defineWrite } from '../database/write.js';
import { textOf } from '../skills/message.js';
import type { SendRequest } from '../tasks/send-request.js';
import { TaskEntity } from '../tasks/store/task.entity.js';
import { endsTurn } from '../tasks/task-event.js';
import type { Task } from '../tasks/task.js';
import { TasksService } from '../tasks/tasks.service.js';
import type { RequestName } from './exchange.js';
import { McpCallEntity } from './mcp-call.entity.js';

/** A cancel travels on a connection of its own, and can overtake its call. These are the waits before looking again. */
const SECOND_LOOKS = [50, 200, 750];

const recordCall = defineWrite(
  'record_mcp_call',
  { id: 'text', task: 'integer', lastEvent: 'integer' },
  {
    sql: `INSERT INTO mcp_calls (id, task, last_event) VALUES (:id, :task, :lastEvent)
      ON CONFLICT (id) DO UPDATE SET task = excluded.task, last_event = excluded.last_event`,
  },
);

interface StartedTurn {
  taskId: string;
  lastEvent: number;
}

/** Leads from `notifications/cancelled` to a task through the database, since the call may be on another node. */
@Injectable()
export class Cancellations {
  constructor(
    private readonly database: Database,
    private readonly tasks: TasksService,
  ) {}

  /** What to commit with a call's send. Without a session a call has no name of its own, and cannot be cancelled. */
  recordOf(name: RequestName): SendRequest['alongside'] {
    if (name.session === undefined) return undefined;
    return ({ serial }, lastEvent) => [recordCall({ id: keyOf(name), task: serial, lastEvent })];
  }

  /** Does nothing for a call that is unknown or has ended. */
  async cancel(name: RequestName): Promise<void> {
    const turn = name.session === undefined ? undefined : await this.waitFor(keyOf(name));
    if (!turn) return;
    try {
      const { events } = await this.tasks.log(name.caller, turn.taskId);
      if (events.some((event) => event.number > turn.lastEvent && endsTurn(event))) return;
      await this.tasks.update(name.caller, turn.taskId, { state: 'canceled', message: noteOf(name), parts: [] });
    } catch (error) {
      const endedMeanwhile = error instanceof RequestError && ['invalid_params', 'task_not_found'].includes(error.kind);
      if (!endedMeanwhile) throw error;
    }
  }

  /** Whether it was this request's own cancel that ended the task, as against anyone else's. */
  wasCancelled(name: RequestName, { status }: Task): boolean {
    return status.state === 'canceled' && textOf(status.message?.parts ?? []) === noteOf(name);
  }

  private async waitFor(key: string): Promise<StartedTurn | undefined> {
    for (const wait of SECOND_LOOKS) {
      const turn = await this.find(key);
      if (turn) return turn;
      await sleep(wait);
    }
    return this.find(key);
  }

  private find(key: string): Promise<StartedTurn | undefined> {
    return this.database.reader
      .createQueryBuilder(McpCallEntity, 'call')
      .innerJoin(TaskEntity, 'task', 'task.serial = call.task')
      .select('task.id', 'taskId')
      .addSelect('call.lastEvent', 'lastEvent')
      .where('call.id = :key', { key })
      .getRawOne();
  }
}

function keyOf({ caller, session, requestId }: RequestName): string {
  return hash('sha256', JSON.stringify([caller.id, session, requestId]), 'base64url').slice(0, 22);
}

function noteOf({ requestId }: RequestName): string {
  return `Cancelled by client (MCP request ${excerpt(String(requestId))})`;
}
