import type { Observable } from 'rxjs';
import type { CardVersion } from '../agent-card/agent-card.service.js';
import type { NewPushConfig, PushConfig } from '../push/push-config.js';
import type { SendRequest } from '../tasks/send-request.js';
import type { PageRequest, TaskFilter, TaskPage, TaskStats } from '../tasks/store/task-lists.js';
import type { TaskUpdate } from '../tasks/task-update.js';
import type { Task } from '../tasks/task.js';
import type { ManualUpdate } from '../tasks/tasks.service.js';
import type { Origin } from '../telemetry/trail.js';

/** Writes a result in the caller's dialect. */
type Encode<Result> = (result: Result) => unknown;

export type UnaryCall =
  | { operation: 'send'; request: SendRequest; push?: NewPushConfig; blocking: boolean; encode: Encode<Task> }
  | { operation: 'get' | 'cancel'; id: string; encode: Encode<Task> }
  | { operation: 'list'; filter: TaskFilter; page: PageRequest; encode: Encode<TaskPage> }
  | { operation: 'setPush'; taskId: string; config: NewPushConfig; encode: Encode<PushConfig> }
  | { operation: 'getPush'; taskId: string; id?: string; encode: Encode<PushConfig> }
  | { operation: 'listPush'; taskId: string; encode: Encode<PushConfig[]> }
  | { operation: 'deletePush'; taskId: string; id: string; encode: () => unknown }
  | { operation: 'update'; id: string; update: ManualUpdate; encode: Encode<Task> }
  | { operation: 'stats'; encode: Encode<TaskStats & { activeStreams: number }> }
  | { operation: 'extendedCard'; version: CardVersion }
  | { operation: 'ticket'; encode: Encode<{ ticket: string; expiresAt: number }> };

/** `encode` gives undefined for an update that the dialect has no way to show. */
export type StreamCall =
  | {
      operation: 'stream';
      request: SendRequest;
      push?: NewPushConfig;
      cancelOnLeave?: boolean;
      encode: Encode<TaskUpdate>;
    }
  | { operation: 'subscribe'; id: string; encode: Encode<TaskUpdate> };

/** A decoded and validated request, in no dialect and on no binding. */
export type Call = UnaryCall | StreamCall;

/** What a binding knows of a call besides its params. */
export interface CallContext {
  /** Those that the caller asked for and this server offers. */
  extensions: readonly string[];
  lastEventId?: string;
  wantsStream?: boolean;
  origin?: Origin;
  /** The Host header. */
  host?: string;
  /** The endpoint runs this skill, whatever a message asks for. */
  skill?: string;
  /** On this endpoint an admin reaches every caller's tasks. */
  management?: boolean;
  /** Emits once the caller can no longer be answered. */
  left?: Observable<unknown>;
}

export type Decode = (params: unknown, context: CallContext) => Call;

export function isStreamCall(call: Call): call is StreamCall {
  return call.operation === 'stream' || call.operation === 'subscribe';
}
