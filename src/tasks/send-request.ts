import { createHash, hash } from 'node:crypto';
import { type JsonObject, sortKeys } from '../common/json.js';
import type { Write } from '../database/write.js';
import type { Message, Part } from '../skills/message.js';
import type { SkillContext } from '../skills/skill.js';
import type { Origin } from '../telemetry/trail.js';
import type { TaskRecord } from './task.js';

const LONG_TEXT = 2048;

export interface SendRequest {
  /** At least one. The last is the one that the skill answers. */
  messages: Message[];
  /** Default: the `defaultSkill` setting. */
  skill?: string;
  /** Holds the skill's options. */
  metadata: JsonObject;
  /** Continues this task instead of starting one. */
  taskId?: string;
  contextId?: string;
  acceptedOutputModes?: string[];
  /** The caller reads text where a skill offers it, but refuses nothing else. */
  prefersText?: boolean;
  /** The caller chose the message ids, so it can send the same message again. */
  retryable?: boolean;
  /** All of a caller's sends with one such key are the same send, whatever they hold. */
  retryKey?: string;
  origin?: Origin;
  /** The run that sends it to a child task. */
  parent?: SkillContext;
  /** Writes that commit with the send or not at all. `lastEvent` is the number of the event before it, or 0. */
  alongside?: (task: TaskRecord, lastEvent: number) => Write[];
}

/** Equal for two sends just when one is a retry of the other. */
export function fingerprintOf(owner: string, { messages, skill, metadata, taskId, contextId }: SendRequest): string {
  const content = [owner, taskId, taskId ? null : contextId, skill, messages.map(withLongTextsHashed), metadata];
  // Sorting is slow, and needed only where the caller chose the order of keys.
  const freeForm = Object.keys(metadata).length > 0 || messages.some(hasFreeFormObject);
  return digest(JSON.stringify(content, freeForm ? sortKeys : undefined));
}

export function fingerprintOfKey(owner: string, retryKey: string): string {
  return digest(JSON.stringify([owner, retryKey]));
}

function digest(content: string): string {
  return hash('sha256', content, 'base64url').slice(0, 22);
}

/** Hashing a long text as it is costs a quarter of writing it as JSON first. */
function withLongTextsHashed(message: Message): object {
  if (!message.parts.some(isLongText)) return message;
  const hashed = (text: string) => [createHash('sha256').update(text, 'utf16le').digest('base64url')];
  return {
    ...message,
    parts: message.parts.map((part) => (isLongText(part) ? { ...part, text: hashed(part.text) } : part)),
  };
}

function isLongText(part: Part): part is Extract<Part, { kind: 'text' }> {
  return part.kind === 'text' && part.text.length > LONG_TEXT;
}

function hasFreeFormObject({ metadata, parts }: Message): boolean {
  return metadata !== undefined || parts.some((part) => part.kind === 'data' || part.metadata !== undefined);
}
