import type { Dispatcher } from 'undici';
import { postForEvents, postForJson, type Post } from './http.js';

export const API_KEY = 'benchmark-key-for-loopback-only';

/** Makes one call and gives the text of the answer. It throws unless the task completed. */
export type Call = (connection: Dispatcher, messageId: string, prompt: string, beside: Beside) => Promise<string>;

/** What a call needs that involves a second node. */
export interface Beside {
  otherNode: Dispatcher;
  /** From the provider to the caller, in milliseconds. */
  chunkDelays: number[];
}

export class TaskFailed extends Error {}

const EVENTS = 'text/event-stream';
const STAMP = /@(\d+);/g;
const COMPLETED = 'TASK_STATE_COMPLETED';

export const sendMessage: Call = async (connection, messageId, prompt) => {
  const reply = await postForJson(connection, rpc('SendMessage', 'application/json', said(messageId, prompt)));
  const task = reply.result?.task;
  if (task?.status?.state === 'TASK_STATE_FAILED') throw new TaskFailed(JSON.stringify(task.status));
  if (task?.status?.state !== COMPLETED) throw new Error(`The task did not complete: ${JSON.stringify(reply)}`);
  return textOf(task.artifacts);
};

export const streamMessage: Call = (connection, messageId, prompt) =>
  readStream(connection, rpc('SendStreamingMessage', EVENTS, said(messageId, prompt)));

/** For a stamped answer. Chunks that came before the subscription are checked, but not timed. */
export const followOnOtherNode: Call = async (connection, messageId, prompt, { otherNode, chunkDelays }) => {
  const params = { ...said(messageId, prompt), configuration: { returnImmediately: true } };
  const { id } = (await postForJson(connection, rpc('SendMessage', 'application/json', params))).result.task;
  const text = await readStream(otherNode, rpc('SubscribeToTask', EVENTS, { id }), (piece) => {
    for (const [, sentAt] of piece.matchAll(STAMP)) chunkDelays.push(Date.now() - Number(sentAt));
  });
  return text.replace(STAMP, '');
};

async function readStream(connection: Dispatcher, request: Post, onChunk?: (text: string) => void): Promise<string> {
  let text = '';
  let last;
  await postForEvents(connection, request, (data) => {
    last = JSON.parse(data);
    const { task, artifactUpdate: update } = last.result ?? {};
    if (task) text = textOf(task.artifacts);
    if (!update) return;
    const piece = textOf([update.artifact]);
    text = (update.append ? text : '') + piece;
    onChunk?.(piece);
  });
  if (last?.result?.statusUpdate?.status?.state !== COMPLETED) {
    throw new Error(`The stream did not end in a completed status: ${JSON.stringify(last)}`);
  }
  return text;
}

function said(messageId: string, prompt: string) {
  return { message: { messageId, role: 'ROLE_USER', parts: [{ text: prompt }] } };
}

function rpc(method: string, accept: string, params: object): Post {
  return {
    path: '/a2a',
    headers: { authorization: `Bearer ${API_KEY}`, 'content-type': 'application/json', 'a2a-version': '1.0', accept },
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, method, params }),
  };
}

function textOf(artifacts: { parts?: { text?: string }[] }[] = []): string {
  let text = '';
  for (const { parts = [] } of artifacts) for (const part of parts) text += part.text ?? '';
  return text;
}
