import { Injectable, type OnModuleInit } from '@nestjs/common';
import { In, MoreThan, Not, type Repository, type SelectQueryBuilder } from 'typeorm';
import { excerpt, RequestError } from '../../common/errors.js';
import { SharedRuns } from '../../common/shared-runs.js';
import { Database } from '../../database/database.js';
import { TaskIds, type TaskKey } from '../../database/task-ids.js';
import type { TaskEvent } from '../task-event.js';
import type { TaskRecord } from '../task.js';
import { TaskEventEntity } from './task-event.entity.js';
import { ACTIVE_FOR_OWNER, purgeTasks } from './task-writes.js';
import { TaskEntity } from './task.entity.js';

export interface StoredTask {
  record: TaskRecord;
  events: TaskEvent[];
  /** Of the log, in characters. */
  size: number;
}

export type TaskHead = Pick<TaskEntity, 'serial' | 'owner' | 'revision'>;

const PURGE_STEP = 500;

@Injectable()
export class TaskStore implements OnModuleInit {
  private readonly tasks: Repository<TaskEntity>;
  private readonly events: Repository<TaskEventEntity>;
  private readonly serials = new SharedRuns<void, number[]>((asked) => this.drawSerials(asked.length));
  private lastSerial = 0;

  constructor(
    private readonly database: Database,
    private readonly ids: TaskIds,
  ) {
    this.tasks = database.reader.getRepository(TaskEntity);
    this.events = database.reader.getRepository(TaskEventEntity);
  }

  async onModuleInit(): Promise<void> {
    this.lastSerial = (await this.tasks.maximum('serial')) ?? 0;
  }

  /** On PostgreSQL serials come from one sequence, so that a task sorts after those that any node made before it. */
  nextKey(): TaskKey | Promise<TaskKey> {
    if (!this.database.peers) return this.keyFor(++this.lastSerial);
    return this.serials.run().then((serials) => this.keyFor(serials.shift() as number));
  }

  async load(serial: number): Promise<StoredTask | undefined> {
    const [task] = await this.withLogs(await this.tasks.findBy({ serial }), true);
    return task;
  }

  /** With an `owner`, anyone else's task is reported as missing. */
  async head(id: string, owner: string | undefined): Promise<TaskHead> {
    const [row] = await this.tasks.find({
      select: { serial: true, id: true, owner: true, revision: true },
      where: { serial: this.ids.keyOf(id).serial },
    });
    if (row?.id !== id || (owner !== undefined && row.owner !== owner)) throw taskNotFound(id);
    return row;
  }

  /** Leaves out a task that was purged after its row was read. */
  async withLogs(rows: TaskEntity[], withChunks: boolean): Promise<StoredTask[]> {
    if (rows.length === 0) return [];
    const tasks = new Map<number, StoredTask>();
    for (const row of rows) {
      tasks.set(row.serial, { record: recordOf(row), events: [], size: 0 });
    }
    const revisions = new Map(rows.map(({ serial, revision }) => [serial, revision]));
    const events = await this.eventsOf(rows, withChunks)
      .select(['task', 'number', 'body'])
      .orderBy({ task: 'ASC', number: 'ASC' })
      .getRawMany<Pick<TaskEventEntity, 'task' | 'number' | 'body'>>();
    for (const { task: serial, number, body } of events) {
      // Later events would not match the row, which was read first.
      if (number > (revisions.get(serial) ?? 0)) continue;
      const task = tasks.get(serial) as StoredTask;
      task.events.push(JSON.parse(body) as TaskEvent);
      task.size += body.length;
    }
    return [...tasks.values()].filter((task) => task.events.length > 0);
  }

  /** As many of the first rows as have logs that fit in `size` bytes together, and at least one. */
  async thatFit(rows: TaskEntity[], withChunks: boolean, size: number): Promise<TaskEntity[]> {
    if (rows.length < 2) return rows;
    const sizes = await this.eventsOf(rows, withChunks)
      .select(['task', 'SUM(octet_length(body)) AS bytes'])
      .groupBy('task')
      .getRawMany<{ task: number; bytes: number }>();
    const bytesOf = new Map(sizes.map(({ task, bytes }) => [task, bytes]));
    return rows.filter(({ serial }, index) => (size -= bytesOf.get(serial) ?? 0) >= 0 || index === 0);
  }

  async idByFingerprint(fingerprint: string): Promise<string | undefined> {
    const [row] = await this.tasks.find({ select: { id: true }, where: { fingerprint } });
    return row?.id;
  }

  /** The tasks that were running on a node that is no more. */
  orphans(): Promise<Pick<TaskEntity, 'id' | 'node'>[]> {
    return this.unfinished()
      .andWhere("task.state = 'working' AND task.node NOT IN (SELECT id FROM nodes)")
      .select(['id', 'node'])
      .getRawMany();
  }

  activeCountOf(owner: string): Promise<number> {
    return this.tasks.createQueryBuilder().where(ACTIVE_FOR_OWNER, { owner }).getCount();
  }

  /** The oldest first. */
  submittedIds(limit: number): Promise<string[]> {
    // The sum keeps the planner from walking the whole table in order.
    return this.idsOf(this.unfinished().andWhere("task.state = 'submitted'").orderBy('task.serial + 0').limit(limit));
  }

  /** Only the node that runs a task knows whether its expiry has moved. */
  overdueIds(now: number, node: number): Promise<string[]> {
    const overdue = "task.expiresAt <= :now AND (task.state <> 'working' OR task.node = :node)";
    return this.idsOf(this.unfinished().andWhere(overdue, { now, node }));
  }

  /**
   * Deletes the tasks that finished by `cutoff`, in steps so that other writes get their turn. They were also
   * created by then, so the walk in order of creation ends at the first step that holds no such task.
   */
  async purge(cutoff: number, signal: AbortSignal): Promise<void> {
    for (let last = 0; !signal.aborted;) {
      const step = await this.tasks.find({
        select: { serial: true, createdAt: true, finishedAt: true },
        where: { serial: MoreThan(last) },
        order: { serial: 'ASC' },
        take: PURGE_STEP,
      });
      if (!step.some(({ createdAt }) => createdAt <= cutoff)) return;
      const first = last + 1;
      last = step.at(-1)?.serial ?? last;
      if (step.some(({ finishedAt }) => finishedAt !== null && finishedAt <= cutoff)) {
        await this.database.commit([purgeTasks({ first, last, cutoff })]);
      }
    }
  }

  private keyFor(serial: number): TaskKey {
    return { serial, id: this.ids.idFor(serial) };
  }

  private async drawSerials(count: number): Promise<number[]> {
    const sql = "SELECT nextval('tasks_serial_seq') AS serial FROM generate_series(1, $1)";
    return (await this.database.reader.query<{ serial: number }[]>(sql, [count])).map(({ serial }) => serial);
  }

  private unfinished(): SelectQueryBuilder<TaskEntity> {
    return this.tasks.createQueryBuilder('task').where('task.finishedAt IS NULL');
  }

  private async idsOf(query: SelectQueryBuilder<TaskEntity>): Promise<string[]> {
    return (await query.select('task.id', 'id').getRawMany<{ id: string }>()).map(({ id }) => id);
  }

  private eventsOf(rows: TaskEntity[], withChunks: boolean): SelectQueryBuilder<TaskEventEntity> {
    const task = In(rows.map(({ serial }) => serial));
    return this.events.createQueryBuilder().where(withChunks ? { task } : { task, type: Not('chunk') });
  }
}

export function taskNotFound(id: string): RequestError {
  return new RequestError('task_not_found', `Task not found: ${excerpt(id)}`, { data: { taskId: excerpt(id) } });
}

function recordOf(row: TaskEntity): TaskRecord {
  const { serial, id, contextId, owner, skill, createdAt, expiresAt, node, checkpoint } = row;
  return { serial, id, contextId, owner, skill, createdAt, expiresAt, node, checkpoint: checkpoint ?? undefined };
}
