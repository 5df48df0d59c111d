import type { Dispatcher } from 'undici';
import type { Server } from '../contenders.js';

export const API_KEY = 'benchmark-key-for-loopback-only';
export const ADMIN_KEY = 'benchmark-admin-key-for-loopback-only';

export interface Caller {
  server: Server;
  /** Its own. */
  connection: Dispatcher;
  key: string;
}

export interface Question {
  messageId: string;
  text: string;
  contextId?: string;
  metadata?: object;
}

/** Makes one call and gives the text of the answer. It throws unless the task completed. */
export type Ask = (caller: Caller, question: Question, onChunk?: (text: string) => void) => Promise<string>;

export interface Door {
  send: Ask;
  stream?: Ask;
}

export class TaskFailed extends Error {}

/** What a reply or an event says, in no dialect. */
export interface Heard {
  text?: string;
  /** The text follows what was heard before. Otherwise it replaces that. */
  append?: boolean;
  state?: string | number;
}

/** Passes each reply or event of one call to `hear`. */
export type Exchange = (hear: (heard: Heard) => void) => Promise<void>;

/** By name in each dialect, and by number in gRPC. */
const COMPLETED = ['TASK_STATE_COMPLETED', 'completed', 3];
const FAILED = ['TASK_STATE_FAILED', 'failed', 4];

export async function answerOf(exchange: Exchange, onChunk?: (text: string) => void): Promise<string> {
  let answer = '';
  let last: Heard['state'] = 'none';
  await exchange(({ text, append, state }) => {
    last = state ?? last;
    if (!text) return;
    answer = append ? answer + text : text;
    if (state === undefined) onChunk?.(text);
  });
  if (COMPLETED.includes(last)) return answer;
  throw new (FAILED.includes(last) ? TaskFailed : Error)(`The task's last state was ${last}`);
}

/** Reads a task, a status update or an artifact update, in either version of the standard. */
export function standard(payload: any): Heard {
  const { artifact, artifacts = artifact ? [artifact] : [], append, status } = payload;
  let text = '';
  for (const { parts = [] } of artifacts) for (const part of parts) text += textOf(part);
  return { text, append, state: status?.state };
}

function textOf(part: any): string {
  const content = part.content ?? part.part;
  return part.text ?? (content?.$case === 'text' ? content.value : '');
}
