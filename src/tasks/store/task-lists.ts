import { Injectable } from '@nestjs/common';
import type { SelectQueryBuilder } from 'typeorm';
import { invalidParams } from '../../common/errors.js';
import type { Class } from '../../common/validation.js';
import { Database } from '../../database/database.js';
import { SkillRegistry } from '../../skills/skill-registry.js';
import { isTerminal, TASK_STATES, type TaskState } from '../task-state.js';
import { foldTask, type Task } from '../task.js';
import type { Viewer } from '../viewer.js';
import { FinishedTaskCountEntity } from './finished-task-count.entity.js';
import { TaskStore } from './task-store.js';
import { OF_OTHER_SKILLS, TaskEntity, UNSUCCESSFUL, USUAL_SKILL } from './task.entity.js';

export interface TaskFilter {
  contextId?: string;
  /** The id of a family of skills stands for all its members. */
  skill?: string;
  states?: readonly TaskState[];
  /** Only tasks whose last status is from this time or later. */
  updatedSince?: number;
  createdFrom?: number;
  createdTo?: number;
}

/** With an `offset`, tasks come newest first. Without, they come by newest status, and pages follow a cursor. */
export interface PageRequest {
  size: number;
  offset?: number;
  cursor?: string;
  withArtifacts: boolean;
}

export interface TaskPage {
  tasks: Task[];
  /** Of the whole list. */
  total: number;
  nextCursor?: string;
}

export interface TaskStats {
  counts: Record<TaskState, number>;
  lastTaskAt: number | undefined;
}

/** What a task's row says, without its log. */
export type TaskRow = Pick<TaskEntity, 'id' | 'owner' | 'skill' | 'state' | 'createdAt' | 'updatedAt' | 'finishedAt'>;

/** A page of large tasks ends early, and the next goes on from there. */
const PAGE_BYTES = 32 * 2 ** 20;

@Injectable()
export class TaskLists {
  constructor(
    private readonly database: Database,
    private readonly store: TaskStore,
    private readonly skills: SkillRegistry,
  ) {}

  async page(
    viewer: Viewer,
    filter: TaskFilter,
    { size, offset, cursor, withArtifacts }: PageRequest,
  ): Promise<TaskPage> {
    const query = this.matching(viewer, filter);
    if (offset === undefined) query.orderBy({ 'task.updatedAt': 'DESC', 'task.id': 'DESC' });
    else query.orderBy('task.serial', 'DESC').offset(offset);
    if (cursor) query.andWhere('task.updatedAt <= :at AND (task.updatedAt < :at OR task.id < :id)', readCursor(cursor));
    const [rows, total] = await Promise.all([query.limit(size + 1).getMany(), this.total(viewer, filter)]);
    const shown = await this.store.thatFit(rows.slice(0, size), withArtifacts, PAGE_BYTES);
    const stored = await this.store.withLogs(shown, withArtifacts);
    const last = rows.length > shown.length ? shown.at(-1) : undefined;
    return {
      tasks: stored.map(({ record, events }) => foldTask(record, events)),
      total,
      nextCursor: last && Buffer.from(`${last.updatedAt} ${last.id}`).toString('base64url'),
    };
  }

  /** Newest first. */
  async rows(
    viewer: Viewer,
    filter: TaskFilter,
    size: number,
    offset: number,
  ): Promise<{ rows: TaskRow[]; total: number }> {
    const columns = ['serial', 'id', 'owner', 'skill', 'state', 'createdAt', 'updatedAt', 'finishedAt'];
    const query = this.matching(viewer, filter).select(columns.map((column) => `task.${column}`));
    query.orderBy('task.serial', 'DESC').offset(offset).limit(size);
    const [rows, total] = await Promise.all([query.getMany(), this.total(viewer, filter)]);
    return { rows, total };
  }

  async stats(viewer: Viewer): Promise<TaskStats> {
    const newest = this.select(TaskEntity, viewer, {})
      .select('task.createdAt', 'at')
      .orderBy('task.serial', 'DESC')
      .limit(1);
    const [counts, last] = await Promise.all([this.count(viewer, {}), newest.getRawOne<{ at: number }>()]);
    return { counts, lastTaskAt: last?.at };
  }

  private matching(viewer: Viewer, filter: TaskFilter): SelectQueryBuilder<TaskEntity> {
    const onlyUnfinished = filter.states?.every((state) => !isTerminal(state));
    const query = this.select(TaskEntity, viewer, filter, onlyUnfinished);
    if (filter.states?.every((state) => isTerminal(state) && state !== 'completed')) query.andWhere(UNSUCCESSFUL);
    if (filter.skill !== undefined && filter.skill !== USUAL_SKILL) query.andWhere(OF_OTHER_SKILLS);
    return query;
  }

  private async total(viewer: Viewer, filter: TaskFilter): Promise<number> {
    const { skill, states, ...untallied } = filter;
    if (Object.values<unknown>(untallied).every((value) => value === undefined)) {
      return Object.values(await this.count(viewer, filter)).reduce((sum, count) => sum + count);
    }
    const found = await this.matching(viewer, filter).select('COUNT(*)', 'count').getRawOne<{ count: number }>();
    return found?.count ?? 0;
  }

  /** Finished tasks are tallied by owner, skill and state, so only the unfinished ones are read. */
  private async count(
    viewer: Viewer,
    filter: Pick<TaskFilter, 'skill' | 'states'>,
  ): Promise<Record<TaskState, number>> {
    const byState = (query: SelectQueryBuilder<object>, count: string) =>
      query.select('task.state', 'state').addSelect(count, 'count').groupBy('task.state');
    const rows = byState(this.select(TaskEntity, viewer, filter, true), 'COUNT(*)');
    const tallies = byState(this.select(FinishedTaskCountEntity, viewer, filter), 'SUM(task.count)');
    // One statement, so that a task which finishes meanwhile is counted once.
    const found = await this.database.reader
      .createQueryBuilder()
      .from(`(${rows.getQuery()} UNION ALL ${tallies.getQuery()})`, 'counts')
      .setParameters(rows.getParameters())
      .getRawMany<{ state: TaskState; count: number }>();
    const counts = Object.fromEntries(TASK_STATES.map((state) => [state, 0])) as Record<TaskState, number>;
    for (const { state, count } of found) counts[state] += count;
    return counts;
  }

  private select<Row extends object>(
    entity: Class<Row>,
    { id: owner }: Viewer,
    filter: TaskFilter,
    onlyUnfinished = false,
  ): SelectQueryBuilder<Row> {
    const { contextId, ...values } = filter;
    const given: Record<string, unknown> = { ...values, owner, context: contextId && JSON.stringify(contextId) };
    const conditions = {
      // The concatenation keeps the planner off the owner's indexes, where a narrower one serves.
      owner: onlyUnfinished || contextId !== undefined ? "task.owner || '' = :owner" : 'task.owner = :owner',
      context: 'task.contextId = :context',
      skill: this.skills.isFamily(filter.skill ?? '') ? "task.skill || '-' LIKE :skill || '-%'" : 'task.skill = :skill',
      states: 'task.state IN (:...states)',
      updatedSince: 'task.updatedAt >= :updatedSince',
      createdFrom: 'task.createdAt >= :createdFrom',
      createdTo: 'task.createdAt <= :createdTo',
    };
    const query = this.database.reader.createQueryBuilder(entity, 'task');
    // As a subquery, or an order by serial would have the planner walk the whole table.
    if (onlyUnfinished) query.andWhere('task.serial IN (SELECT serial FROM tasks WHERE finished_at IS NULL)');
    for (const [name, condition] of Object.entries(conditions)) {
      if (given[name] !== undefined) query.andWhere(condition, { [name]: given[name] });
    }
    return query;
  }
}

function readCursor(cursor: string): { at: number; id: string } {
  const [, at, id] = /^(\d{1,15}) ([\da-f-]{36})$/.exec(Buffer.from(cursor, 'base64url').toString()) ?? [];
  if (id === undefined) throw invalidParams('params.pageToken', 'must be a nextPageToken from an earlier page');
  return { at: Number(at), id };
}
