import * as sdk from '@a2a-js/sdk';
import { excerpt } from '../../common/errors.js';
import type { Artifact, Part } from '../../skills/message.js';
import type { TaskState } from '../../tasks/task-state.js';
import { costIn } from './remote-cost.js';
import type { Outgoing, RemoteEvent } from './remote-event.js';

const LONGEST_ID = 1000;

const STATES: Partial<Record<sdk.TaskState, TaskState>> = {
  [sdk.TaskState.TASK_STATE_SUBMITTED]: 'submitted',
  [sdk.TaskState.TASK_STATE_WORKING]: 'working',
  [sdk.TaskState.TASK_STATE_INPUT_REQUIRED]: 'input-required',
  [sdk.TaskState.TASK_STATE_AUTH_REQUIRED]: 'auth-required',
  [sdk.TaskState.TASK_STATE_COMPLETED]: 'completed',
  [sdk.TaskState.TASK_STATE_FAILED]: 'failed',
  [sdk.TaskState.TASK_STATE_CANCELED]: 'canceled',
  [sdk.TaskState.TASK_STATE_REJECTED]: 'rejected',
};

export function requestFor({ parts, metadata, ...ids }: Outgoing, returnImmediately: boolean): sdk.SendMessageRequest {
  return sdk.SendMessageRequest.fromJSON({
    // An executor of the 0.3 SDK sees only the message's metadata.
    message: { ...ids, role: 'ROLE_USER', parts: parts.map(partJson), metadata },
    configuration: { returnImmediately, historyLength: 0 },
    metadata,
  });
}

export function eventIn({ payload }: sdk.StreamResponse): RemoteEvent {
  switch (payload?.$case) {
    case 'task':
    case 'message':
      return eventOf(payload.value);
    case 'statusUpdate':
      return { type: 'status', taskId: checked(payload.value.taskId), artifacts: [], ...statusOf(payload.value) };
    case 'artifactUpdate': {
      const { taskId, artifact, append, lastChunk: last } = payload.value;
      const artifacts = artifact ? [artifactOf(artifact)] : [];
      return { type: 'chunk', taskId: checked(taskId), said: [], artifacts, append, last };
    }
    case undefined:
      throw new Error('it sent an empty event');
  }
}

export function eventOf(result: sdk.Task | sdk.Message): RemoteEvent {
  if ('messageId' in result) {
    const said = result.parts.flatMap(partOf);
    return { type: 'reply', state: 'completed', said, artifacts: [], cost: costIn(result.metadata) };
  }
  const artifacts = result.artifacts.map(artifactOf);
  return { type: 'snapshot', taskId: checked(result.id), artifacts, ...statusOf(result) };
}

function statusOf({ status, metadata }: Pick<sdk.Task, 'status' | 'metadata'>) {
  return {
    state: status && STATES[status.state],
    said: status?.message?.parts.flatMap(partOf) ?? [],
    cost: costIn(status?.message?.metadata) ?? costIn(metadata),
  };
}

function checked(id: unknown): string {
  if (typeof id === 'string' && id !== '' && id.length <= LONGEST_ID) return id;
  throw new Error(`it gave no task id of 1 to ${LONGEST_ID} characters`);
}

/** The SDK passes on the fields of a 0.3 reply unchecked. */
function textIn(value: unknown): string {
  if (typeof value === 'string') return value;
  throw new Error('it sent a part or an artifact with something else where text belongs');
}

function optionalText(value: unknown): string | undefined {
  return value ? textIn(value) : undefined;
}

function artifactOf({ artifactId, name, description, parts }: sdk.Artifact): Artifact {
  return {
    artifactId: excerpt(textIn(artifactId || 'answer'), LONGEST_ID),
    name: optionalText(name),
    description: optionalText(description),
    parts: parts.flatMap(partOf),
  };
}

function partOf({ content, ...details }: sdk.Part): Part[] {
  const mediaType = optionalText(details.mediaType);
  const filename = optionalText(details.filename);
  switch (content?.$case) {
    case 'text':
      return [{ kind: 'text', text: textIn(content.value), mediaType }];
    case 'data':
      return [{ kind: 'data', data: content.value, mediaType }];
    case 'raw':
      return [{ kind: 'file', bytes: Buffer.from(content.value).toString('base64'), mediaType, filename }];
    case 'url':
      return [{ kind: 'file', url: textIn(content.value), mediaType, filename }];
    case undefined:
      return [];
  }
}

/** Our parts have ProtoJSON's field names, but for `raw`. */
function partJson(part: Part): object {
  return part.kind === 'file' ? { ...part, raw: part.bytes } : part;
}
