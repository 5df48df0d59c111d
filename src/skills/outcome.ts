import type { JsonObject } from '../common/json.js';
import type { Part } from './message.js';

export interface SkillOutcome {
  state: 'completed' | 'rejected' | 'input-required' | 'auth-required';
  /** What the agent says with the new state. */
  parts?: Part[];
  metadata?: JsonObject;
  /** The parts are the whole answer, and need no task around them. */
  bare?: boolean;
}

type Content = string | Part[];

export function partsOf(content: Content): Part[] {
  return typeof content === 'string' ? [{ kind: 'text', text: content }] : content;
}

export function complete(metadata?: JsonObject): SkillOutcome {
  return { state: 'completed', metadata };
}

/** Declines the work. */
export function reject(reason: Content, metadata?: JsonObject): SkillOutcome {
  return { state: 'rejected', parts: partsOf(reason), metadata };
}

/** Ends the turn. The skill runs again when the caller answers, even after a restart. */
export function askForInput(question: Content, metadata?: JsonObject): SkillOutcome {
  return { state: 'input-required', parts: partsOf(question), metadata };
}

export function askForAuth(instructions: Content, metadata?: JsonObject): SkillOutcome {
  return { state: 'auth-required', parts: partsOf(instructions), metadata };
}

/** Answers with a bare message. Where the caller has already seen a task, the message completes it. */
export function reply(content: Content): SkillOutcome {
  return { state: 'completed', parts: partsOf(content), bare: true };
}

/** Ends the task from any depth for an expected reason, so no stack is logged. */
export class SkillError extends Error {
  constructor(
    message: string,
    readonly state: 'failed' | 'rejected' = 'failed',
  ) {
    super(message);
  }
}
