import type { JsonObject } from '../../../common/json.js';
import { reader } from '../../../common/read-fields.js';
import { anyText, Optional, type Rule } from '../../../common/validation.js';
import type { PageRequest, TaskFilter, TaskPage, TaskStats } from '../../../tasks/store/task-lists.js';
import { TASK_STATES, type TaskState } from '../../../tasks/task-state.js';
import * as rules from '../rules.js';
import { stateName, taskRecord } from './results.js';

const wholeNumber: Rule = {
  test: (value) => (typeof value === 'number' || typeof value === 'string') && /^-?\d{1,9}$/.test(String(value)),
  expected: 'a whole number',
};

export class ListFields {
  @Optional(anyText) state?: string;
  @Optional(anyText) skill?: string;
  @Optional(wholeNumber) limit: number | string = 50;
  @Optional(rules.count(0)) offset: number | string = 0;
}

const readListFields = reader(ListFields);

/** The states that this dialect shows under a name; none if it has no such name. */
export function statesNamed(name: string): TaskState[] {
  return TASK_STATES.filter((state) => stateName(state) === name || state === name);
}

/** As OmniRoute does, it clamps the limit and ignores an unknown state. */
export function readList(raw: unknown, path: string): { filter: TaskFilter; page: PageRequest } {
  const { state = '', skill, limit, offset } = readListFields(raw, path);
  const states = statesNamed(state);
  return {
    filter: { skill: skill || undefined, states: states.length > 0 ? states : undefined },
    page: { size: Math.min(200, Math.max(1, Number(limit))), offset: Number(offset), withArtifacts: true },
  };
}

/** A client adds `limit` to `offset`, so a page that ended early gives its own length. */
export function listResult(
  { tasks, total, nextCursor }: TaskPage,
  { size, offset }: PageRequest,
  view = taskRecord,
): JsonObject {
  return { tasks: tasks.map(view), total, limit: nextCursor === undefined ? size : tasks.length, offset };
}

/** The waiting states, which OmniRoute lacks, appear only when some task is in them. */
export function statsResult({ counts, lastTaskAt, activeStreams }: TaskStats & { activeStreams: number }): JsonObject {
  const named: Record<string, number> = { submitted: 0, working: 0, completed: 0, failed: 0, cancelled: 0 };
  let total = 0;
  for (const state of TASK_STATES) {
    if (counts[state] > 0) named[stateName(state)] = (named[stateName(state)] ?? 0) + counts[state];
    total += counts[state];
  }
  return {
    counts: named,
    total,
    activeStreams,
    lastTaskAt: lastTaskAt === undefined ? null : new Date(lastTaskAt).toISOString(),
  };
}
