import { Injectable, type OnModuleInit } from '@nestjs/common';
import { In, IsNull, LessThanOrEqual, MoreThan, Not, type Repository, type SelectQueryBuilder } from 'typeorm';
import { Database } from '../../database/database.js';
import { TaskIds, type TaskKey } from '../../database/task-ids.js';
import type { TaskEvent } from '../task-event.js';
import type { TaskRecord } from '../task.js';
import { TaskEventEntity } from './task-event.entity.js';
import { purgeTasks } from './task-writes.js';
import { TaskEntity } from './task.entity.js';

export interface StoredTask {
  record: TaskRecord;
  events: TaskEvent[];
  /** Of the log, in characters. */
  size: number;
}

const PURGE_STEP = 500;

@Injectable()
export class TaskStore implements OnModuleInit {
  private readonly tasks: Repository<TaskEntity>;
  private readonly events: Repository<TaskEventEntity>;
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

  nextKey(): TaskKey {
    const serial = ++this.lastSerial;
    return { serial, id: this.ids.idFor(serial) };
  }

  async load(id: string): Promise<StoredTask | undefined> {
    const [task] = await this.withLogs(await this.tasks.findBy(this.ids.keyOf(id)), true);
    return task;
  }

  /** Leaves out a task that was purged after its row was read. */
  async withLogs(rows: TaskEntity[], withChunks: boolean): Promise<StoredTask[]> {
    if (rows.length === 0) return [];
    const tasks = new Map<number, StoredTask>();
    for (const row of rows) {
      tasks.set(row.serial, { record: recordOf(row), events: [], size: 0 });
    }
    const events = await this.eventsOf(rows, withChunks)
      .select(['task', 'body'])
      .orderBy({ task: 'ASC', number: 'ASC' })
      .getRawMany<Pick<TaskEventEntity, 'task' | 'body'>>();
    for (const { task: serial, body } of events) {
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

  async activeIds(): Promise<string[]> {
    const where = { finishedAt: IsNull(), state: In(['submitted', 'working']) };
    return (await this.tasks.find({ select: { id: true }, where })).map(({ id }) => id);
  }

  async overdueIds(now: number): Promise<string[]> {
    const where = { finishedAt: IsNull(), expiresAt: LessThanOrEqual(now) };
    return (await this.tasks.find({ select: { id: true }, where })).map(({ id }) => id);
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

  private eventsOf(rows: TaskEntity[], withChunks: boolean): SelectQueryBuilder<TaskEventEntity> {
    const task = In(rows.map(({ serial }) => serial));
    return this.events.createQueryBuilder().where(withChunks ? { task } : { task, type: Not('chunk') });
  }
}

function recordOf({ serial, id, contextId, owner, skill, createdAt, expiresAt, checkpoint }: TaskEntity): TaskRecord {
  return { serial, id, contextId, owner, skill, createdAt, expiresAt, checkpoint: checkpoint ?? undefined };
}
