import type { RequestId } from '@modelcontextprotocol/sdk/types.js';
import type { Caller } from '../auth/caller.js';
import type { Backpressure } from '../tasks/engine/task-feed.js';
import type { Origin } from '../telemetry/trail.js';

/** Names a request. Each client counts its own ids, so only the session tells two clients of one key apart. */
export interface RequestName {
  caller: Caller;
  session: string | undefined;
  requestId: RequestId;
}

/** What the HTTP request says of an MCP request. */
export interface Exchange extends RequestName {
  origin: Origin;
  /** Set if the reply is a stream, which can carry progress. */
  paused?: Backpressure;
}
