import { Injectable } from '@nestjs/common';
import type { SelectQueryBuilder } from 'typeorm';
import { Database } from '../../database/database.js';
import { TaskIds } from '../../database/task-ids.js';
import type { RelatedTask } from '../../skills/skill.js';
import { foldTask, type TaskRecord } from '../task.js';
import { TaskStore } from './task-store.js';
import { TaskEntity } from './task.entity.js';

const MOST_TASKS = 500;
const MOST_BYTES = 8 * 2 ** 20;

/** The other tasks of its owner that a task may read. Each list is oldest first, and keeps the newest that fit. */
@Injectable()
export class RelatedTasks {
  constructor(
    private readonly database: Database,
    private readonly store: TaskStore,
    private readonly ids: TaskIds,
  ) {}

  before(task: TaskRecord): Promise<RelatedTask[]> {
    const parameters = { context: JSON.stringify(task.contextId), serial: task.serial, owner: task.owner };
    return this.read(
      this.tasks().where('task.contextId = :context AND task.owner = :owner AND task.serial < :serial', parameters),
    );
  }

  named({ id, owner }: TaskRecord, ids: string[]): Promise<RelatedTask[]> {
    const keys = [...new Set(ids)].map((other) => this.ids.keyOf(other));
    const others = keys.filter((key) => key.id !== '' && key.id !== id).slice(-MOST_TASKS);
    if (others.length === 0) return Promise.resolve([]);
    const parameters = { serials: others.map((key) => key.serial), ids: others.map((key) => key.id), owner };
    // The concatenation keeps the planner on the primary key.
    return this.read(
      this.tasks().where(
        "task.serial IN (:...serials) AND task.id IN (:...ids) AND task.owner || '' = :owner",
        parameters,
      ),
    );
  }

  private tasks(): SelectQueryBuilder<TaskEntity> {
    return this.database.reader.createQueryBuilder(TaskEntity, 'task');
  }

  private async read(query: SelectQueryBuilder<TaskEntity>): Promise<RelatedTask[]> {
    const rows = await query.orderBy('task.serial', 'DESC').limit(MOST_TASKS).getMany();
    const stored = await this.store.withLogs(await this.store.thatFit(rows, true, MOST_BYTES), true);
    return stored.reverse().map(({ record, events }) => {
      const { id, skill, status, history, artifacts } = foldTask(record, events);
      return { id, skill, state: status.state, history, artifacts };
    });
  }
}
