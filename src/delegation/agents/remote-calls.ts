import { Injectable } from '@nestjs/common';
import type { Caller } from '../../auth/caller.js';
import { Database } from '../../database/database.js';
import { defineWrite, type Write } from '../../database/write.js';
import type { Charged } from '../../spend/charges.js';
import { type LastingHold, LastingHolds } from '../../spend/lasting-holds.js';
import { RemoteCallEntity } from './remote-call.entity.js';

/** The latest turn that a task has passed to an agent. Amounts are picodollars, in digits. */
export interface RemoteCall {
  taskId: string;
  task: number;
  owner: string;
  agent: string;
  turn: number;
  deadline: number;
  /** Unknown until the agent first replies. */
  remoteId?: string;
  /** Set aside for the turn, if a budget applies. */
  reserved?: string;
  /** For the remote task, in all its settled turns. */
  charged: string;
  /** The highest total that the agent gave while it worked on the turn. */
  reported?: string;
  /** The turn has been paid for. */
  settled: boolean;
  /** There is nothing left to cancel. */
  ended: boolean;
}

const row = { taskId: 'text', task: 'integer', body: 'json' } as const;

const openCall = defineWrite('open_remote_call', row, {
  sql: `INSERT INTO remote_calls (task_id, task, body) VALUES (:taskId, :task, :body)
    ON CONFLICT (task_id) DO UPDATE SET body = excluded.body`,
});

const updateCall = defineWrite('update_remote_call', row, {
  sql: 'UPDATE remote_calls SET body = :body WHERE task_id = :taskId',
});

const deleteCall = defineWrite(
  'delete_remote_call',
  { taskId: 'text' },
  { sql: 'DELETE FROM remote_calls WHERE task_id = :taskId', mustChange: true },
);

/** Stores each call together with its money, so that neither changes without the other. */
@Injectable()
export class RemoteCalls {
  constructor(
    private readonly database: Database,
    private readonly holds: LastingHolds,
  ) {}

  async find(taskId: string): Promise<RemoteCall | undefined> {
    const found = await this.database.reader.getRepository(RemoteCallEntity).findOneBy({ taskId });
    return found ? (JSON.parse(found.body) as RemoteCall) : undefined;
  }

  /** The calls whose tasks are over. `finishedAt` is 0 for a task that has been purged. */
  async leftBehind(): Promise<{ taskId: string; finishedAt: number }[]> {
    return this.database.reader.query(
      `SELECT task_id AS "taskId", COALESCE(finished_at, 0) AS "finishedAt"
        FROM remote_calls LEFT JOIN tasks ON serial = task AND id = task_id
        WHERE serial IS NULL OR finished_at IS NOT NULL ORDER BY task DESC`,
    );
  }

  /** A `WriteConflict` says that another node got the money first. */
  open(call: RemoteCall, caller: Caller): Promise<void> {
    return this.holds.place(holdOf(call), caller, [written(openCall, call)]);
  }

  save(call: RemoteCall): Promise<void> {
    return this.database.commit([written(updateCall, call)]);
  }

  /** A `WriteConflict` says that the turn has been paid for already. */
  settle(call: RemoteCall, bill: Charged | undefined): Promise<void> {
    const charged = String(BigInt(call.charged) + (bill?.cost ?? 0n));
    const settled = { ...call, charged, reported: undefined, settled: true };
    return this.holds.settle(holdOf(call), bill, [written(updateCall, settled)]);
  }

  /** Charges the last bill, if there is one, and forgets the call. A `WriteConflict` says that another came first. */
  close(call: RemoteCall, bill: Charged | undefined): Promise<void> {
    const writes = [deleteCall({ taskId: call.taskId })];
    return call.settled ? this.holds.charge(holdOf(call), bill, writes) : this.holds.settle(holdOf(call), bill, writes);
  }
}

function written(write: typeof openCall, call: RemoteCall): Write {
  return write({ taskId: call.taskId, task: call.task, body: JSON.stringify(call) });
}

function holdOf({ taskId, task, owner, agent, turn, reserved }: RemoteCall): LastingHold {
  const amount = reserved === undefined ? null : BigInt(reserved);
  return { id: `${taskId} ${turn}`, task, owner, provider: `agent:${agent}`, model: agent, amount };
}
