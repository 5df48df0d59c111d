import { RequestError } from '../../../common/errors.js';
import type { JsonObject } from '../../../common/json.js';
import { type Part, textOf } from '../../../skills/message.js';
import type { StatusEvent } from '../../../tasks/task-event.js';
import { isActive, type TaskState } from '../../../tasks/task-state.js';
import type { TaskUpdate } from '../../../tasks/task-update.js';
import type { Task } from '../../../tasks/task.js';

interface OmniRouteArtifact {
  type: 'text' | 'json' | 'error';
  content: string;
  /** The task ended before this was whole. */
  partial?: unknown;
}

export function stateName(state: TaskState): string {
  if (state === 'rejected') return 'failed';
  return state === 'canceled' ? 'cancelled' : state;
}

function hasFailed({ state }: StatusEvent): boolean {
  return stateName(state) === 'failed';
}

function saidIn({ message }: StatusEvent): string | undefined {
  return message && textOf(message.parts);
}

/** This dialect has no status messages, so a skill's reply or question shows as an artifact. */
function answerIn(status: StatusEvent): Part[] {
  return isActive(status.state) || hasFailed(status) || status.state === 'canceled'
    ? []
    : (status.message?.parts ?? []);
}

function artifactFor(part: Part): OmniRouteArtifact {
  if (part.kind === 'text') return { type: 'text', content: part.text };
  const { kind, metadata, ...file } = part;
  return { type: 'json', content: JSON.stringify(part.kind === 'data' ? part.data : file) };
}

function artifactsOf({ artifacts, status }: Task): OmniRouteArtifact[] {
  return [
    ...artifacts.flatMap(({ parts, metadata }) =>
      parts.map((part) => ({ ...artifactFor(part), partial: metadata?.partial })),
    ),
    ...answerIn(status).map(artifactFor),
    ...(hasFailed(status) ? [{ type: 'error', content: saidIn(status) ?? '' } as const] : []),
  ];
}

export function taskSummary({ id, status }: Task): JsonObject {
  return { id, state: stateName(status.state) };
}

export function sendResult(task: Task): JsonObject {
  const { id: taskId, status, metadata } = task;
  if (!hasFailed(status)) return { task: taskSummary(task), artifacts: artifactsOf(task), metadata };
  const retryAfterMs = typeof metadata.retry_after_ms === 'number' ? metadata.retry_after_ms : undefined;
  const details = { retryAfterMs, data: { taskId, metadata } };
  throw new RequestError('task_failed', `Skill execution failed: ${saidIn(status) ?? ''}`, details);
}

export function taskRecord(task: Task): JsonObject {
  const { id, skill, status, requestMetadata } = task;
  const said = new Set(task.statuses.map(({ message }) => message));
  const messages = task.history
    .filter((message) => !said.has(message))
    .map(({ role, parts }) => ({ role: role === 'agent' ? 'assistant' : role, content: textOf(parts) }));
  return {
    id,
    skill,
    state: stateName(status.state),
    input: { skill, messages, metadata: requestMetadata },
    artifacts: artifactsOf(task),
    events: task.statuses.map((event) => ({
      timestamp: new Date(event.at).toISOString(),
      state: stateName(event.state),
      message: saidIn(event),
    })),
    metadata: { ...requestMetadata, ...task.metadata },
    createdAt: new Date(task.createdAt).toISOString(),
    updatedAt: new Date(status.at).toISOString(),
    expiresAt: new Date(task.expiresAt).toISOString(),
  };
}

/** Only chunks and the end of the turn have a frame. */
export function streamParams(update: TaskUpdate): JsonObject | undefined {
  const { id } = update.task;
  if (update.type === 'chunk') {
    const chunk = artifactFor(update.chunk.part);
    return chunk.content === '' ? undefined : { task: { id, state: 'working' }, chunk };
  }
  if (update.type !== 'status' || !update.final) return undefined;
  const { status, metadata } = update;
  const answer = answerIn(status).map((part) => artifactFor(part).content);
  return {
    task: { id, state: stateName(status.state) },
    chunk: answer.length > 0 ? { type: 'text', content: answer.join('\n') } : undefined,
    metadata: hasFailed(status) ? { ...metadata, error: saidIn(status) } : metadata,
  };
}
