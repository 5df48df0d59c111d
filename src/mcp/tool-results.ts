import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/sdk/types.js';
import type { JsonObject } from '../common/json.js';
import { RESULT_SCHEMA } from '../routing/result-schema.js';
import { standardBase64 } from '../rpc/dialects/rules.js';
import { type FilePart, mediaTypeOf, type Part, textOf } from '../skills/message.js';
import { isActive, isTerminal } from '../tasks/task-state.js';
import type { Task } from '../tasks/task.js';

/**
 * Some clients show their model only `content`, and some only `structuredContent`, so each has the answer, the task's
 * id and how it was routed.
 */
export function resultOf(task: Task): CallToolResult {
  const { id, contextId, status, artifacts, metadata } = task;
  const { state } = status;
  const isError = isTerminal(state) && state !== 'completed';
  const said = status.message?.parts ?? [];
  const output = artifacts.flatMap(({ parts }) => parts);
  const parts = (isError ? [...said, ...output] : [...output, ...said]).filter(
    (part) => part.kind !== 'text' || part.text !== '',
  );
  const summary: JsonObject = { task_id: id, context_id: contextId, state, next: nextStepOf(task) };
  for (const field of RESULT_SCHEMA.required) summary[field] = metadata[field];
  const data = parts.flatMap((part) => (part.kind === 'data' ? [part.data] : []));
  return {
    content: [...parts.map((part, index) => blockOf(part, id, index)), jsonBlock(summary)],
    structuredContent: { ...metadata, ...summary, text: textOf(parts), ...(data.length > 0 && { data }) },
    isError,
  };
}

export function dataResult(data: JsonObject): CallToolResult {
  return { content: [jsonBlock(data)], structuredContent: data };
}

export function errorResult(text: string): CallToolResult {
  return { content: [{ type: 'text', text }], isError: true };
}

function nextStepOf({ status: { state } }: Task): string | undefined {
  if (isTerminal(state)) return undefined;
  if (isActive(state)) return 'The task was already working, and has been given the message.';
  return 'The task waits for an answer. Call this tool again with this task_id, and the answer as the message.';
}

function blockOf(part: Part, taskId: string, index: number): ContentBlock {
  if (part.kind === 'text') return { type: 'text', text: part.text };
  return part.kind === 'data' ? jsonBlock(part.data) : fileBlock(part, taskId, index);
}

function fileBlock(part: FilePart, taskId: string, index: number): ContentBlock {
  const { url, bytes = '', filename: name = 'file' } = part;
  if (url !== undefined) return { type: 'resource_link', uri: url, name, mimeType: part.mediaType };
  const [mimeType, data] = [mediaTypeOf(part), standardBase64(bytes)];
  if (mimeType.startsWith('image/')) return { type: 'image', mimeType, data };
  if (mimeType.startsWith('audio/')) return { type: 'audio', mimeType, data };
  const uri = `signalbox://tasks/${taskId}/${index}/${encodeURIComponent(name.toWellFormed())}`;
  return { type: 'resource', resource: { uri, mimeType, blob: data } };
}

function jsonBlock(value: unknown): ContentBlock {
  return { type: 'text', text: JSON.stringify(value) };
}
