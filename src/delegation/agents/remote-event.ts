import type { JsonObject } from '../../common/json.js';
import type { Artifact, Part } from '../../skills/message.js';
import type { TaskState } from '../../tasks/task-state.js';
import type { ReportedCost } from './remote-cost.js';

/** What an agent tells of its task, in no protocol version. */
export interface RemoteEvent {
  /** A `snapshot` has the whole of every artifact. A `reply` is a bare message. */
  type: 'snapshot' | 'status' | 'chunk' | 'reply';
  taskId?: string;
  state?: TaskState;
  /** What the agent says with the state. */
  said: Part[];
  artifacts: Artifact[];
  append?: boolean;
  last?: boolean;
  cost?: ReportedCost;
}

export interface Outgoing {
  messageId: string;
  parts: Part[];
  contextId?: string;
  taskId?: string;
  metadata: JsonObject;
}

export interface CallOptions {
  signal: AbortSignal;
  headers?: Record<string, string>;
}

/** The agent certainly did not act on the call. */
export class Refused extends Error {
  constructor(
    message: string,
    /** It does not know the task. */
    readonly missing = false,
  ) {
    super(message);
  }
}

/** Asking again would bring the same. */
export class TooLarge extends Error {}
