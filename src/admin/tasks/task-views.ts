import type { JsonObject } from '../../common/json.js';
import { stateName, taskRecord } from '../../rpc/dialects/omniroute/results.js';
import type { TaskRow } from '../../tasks/store/task-lists.js';
import { inputOf, type TaskEvent } from '../../tasks/task-event.js';
import { TASK_STATES } from '../../tasks/task-state.js';
import type { Task } from '../../tasks/task.js';
import {
  anyObject,
  arrayOf,
  boolean,
  described,
  enumOf,
  integer,
  nullable,
  shape,
  string,
  time,
} from '../http/schemas.js';

export const STATE = enumOf(TASK_STATES.map(stateName));

const TASK_FIELDS = { id: string, owner: string, skill: string, state: STATE, createdAt: time, updatedAt: time };

export const TASK_RECORD = shape({
  ...TASK_FIELDS,
  contextId: string,
  input: shape({ skill: string, messages: arrayOf(shape({ role: string, content: string })), metadata: anyObject }),
  artifacts: arrayOf(shape({ type: enumOf(['text', 'json', 'error']), content: string }, { partial: boolean })),
  events: arrayOf(shape({ timestamp: time, state: STATE }, { message: string })),
  metadata: described(anyObject, 'The options that were sent, and the result: its route, cost and attempts.'),
  expiresAt: time,
});

export function recordView(task: Task): JsonObject {
  return { ...taskRecord(task), owner: task.owner, contextId: task.contextId };
}

export const TASK_ROW = shape({ ...TASK_FIELDS, completedAt: nullable(time) });

export function rowView({ id, owner, skill, state, createdAt, updatedAt, finishedAt }: TaskRow): JsonObject {
  return {
    id,
    owner,
    skill,
    state: stateName(state),
    createdAt: new Date(createdAt).toISOString(),
    updatedAt: new Date(updatedAt).toISOString(),
    completedAt: finishedAt === null ? null : new Date(finishedAt).toISOString(),
  };
}

const PART = shape({ kind: enumOf(['text', 'data', 'file']) }, { text: string });
const MESSAGE = shape({ role: string, parts: arrayOf(PART) });

export const TASK_EVENT = shape(
  {
    number: described(integer, 'Numbers rise, but may skip.'),
    type: described(enumOf(['status', 'chunk', 'message']), 'A `message` arrived while the task was working.'),
  },
  {
    at: described(time, 'Only a status has a time.'),
    state: STATE,
    message: described(MESSAGE, 'What the agent said.'),
    metadata: anyObject,
    input: described(shape({ messages: arrayOf(MESSAGE), metadata: anyObject }), 'What the caller sent.'),
    artifactId: string,
    part: PART,
    append: boolean,
    last: boolean,
  },
);

export function eventView(event: TaskEvent): JsonObject {
  const input = inputOf(event);
  return {
    ...event,
    order: undefined,
    ...(event.type === 'status' && { at: new Date(event.at).toISOString(), state: stateName(event.state) }),
    input: input && { messages: input.messages, metadata: input.metadata },
  };
}
