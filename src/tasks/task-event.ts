import type { Caller } from '../auth/caller.js';
import type { JsonObject } from '../common/json.js';
import type { Message, Part } from '../skills/message.js';
import { isActive, isTerminal, type TaskState } from './task-state.js';

/** What one send brought to a task. */
export interface TaskInput {
  messages: Message[];
  metadata: JsonObject;
  acceptedOutputModes?: string[];
  /** Kept only for a caller that came with a token, which cannot be looked up after a restart. */
  caller?: Caller;
  /** The id of the task that sent it, to a child. */
  parent?: string;
}

export interface StatusEvent {
  type: 'status';
  number: number;
  at: number;
  state: TaskState;
  /** What the agent said. */
  message?: Message;
  /** Merged into the task's metadata. */
  metadata?: JsonObject;
  /** The send that started this turn. */
  input?: TaskInput;
  /** The message is the skill's whole answer. */
  bare?: boolean;
  /** The skill runs again after an interruption. */
  restarted?: boolean;
  /** Names the cancel, update or follow-up that it carries out, so that a repeat is recognised. */
  order?: string;
}

/** A message that arrived while the task was working. */
export interface MessageEvent {
  type: 'message';
  number: number;
  input: TaskInput;
  order?: string;
}

export interface ChunkEvent {
  type: 'chunk';
  number: number;
  artifactId: string;
  name?: string;
  description?: string;
  part: Part;
  append: boolean;
  last: boolean;
}

/** One row of a task's log, from which all else about the task is derived. Numbers rise, but may skip. */
export type TaskEvent = StatusEvent | MessageEvent | ChunkEvent;

export function inputOf(event: TaskEvent): TaskInput | undefined {
  return event.type === 'chunk' ? undefined : event.input;
}

export function parentIdOf([first]: readonly TaskEvent[]): string | undefined {
  return first && inputOf(first)?.parent;
}

export function endsTurn(event: TaskEvent): event is StatusEvent {
  return event.type === 'status' && !isActive(event.state);
}

export function endsTask(event: TaskEvent): boolean {
  return event.type === 'status' && isTerminal(event.state);
}

/** Whether `next` is more of the same text, as opposed to a part of its own. */
export function continuesText(part: Part, next: Part): boolean {
  return part.kind === 'text' && next.kind === 'text' && part.mediaType === next.mediaType;
}
