import type { JsonObject } from '../common/json.js';
import type { Artifact, Part } from './message.js';

/** The metadata that counts the agents which a request has passed through. A child has its parent's. */
export const HOPS = 'delegation_hops';

export interface ChildRequest {
  skill: string;
  input: string | Part[];
  /** The skill's options. A `budget` here applies as well as the parent's. */
  options?: JsonObject;
  /** Tells apart children that are otherwise alike, for a restartable skill that skips some when it runs again. */
  key?: string;
}

/** A child task at the end of a turn. */
export interface ChildResult {
  id: string;
  state: 'completed' | 'failed' | 'rejected' | 'canceled' | 'input-required' | 'auth-required';
  /** The text of its artifacts. */
  text: string;
  artifacts: Artifact[];
  /** Its question, its bare reply, or why it did not complete. */
  message: string | undefined;
  metadata: JsonObject;
  /** Runs the next turn of a child that asked a question. */
  answer(input: string | Part[]): Promise<ChildResult>;
}
