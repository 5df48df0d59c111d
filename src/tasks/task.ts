import type { JsonObject } from '../common/json.js';
import type { Artifact, Message } from '../skills/message.js';
import { type ChunkEvent, continuesText, inputOf, type StatusEvent, type TaskEvent } from './task-event.js';
import { isActive } from './task-state.js';

/** What is known of a task outside its log. */
export interface TaskRecord {
  /** Rises with each task, so that rows keyed by it are written at the end of their tables. */
  serial: number;
  id: string;
  contextId: string;
  owner: string;
  skill: string;
  createdAt: number;
  expiresAt: number;
  /** The node that changed its state last. While the task is working, that one runs it. */
  node: number;
  checkpoint?: unknown;
}

/** A task at one moment, in no dialect. */
export interface Task extends Omit<TaskRecord, 'serial' | 'node' | 'checkpoint'> {
  status: StatusEvent;
  /** Every status so far, oldest first. */
  statuses: StatusEvent[];
  history: Message[];
  artifacts: Artifact[];
  /** What the skill reported. */
  metadata: JsonObject;
  /** What the caller sent. */
  requestMetadata: JsonObject;
}

export function foldTask(record: TaskRecord, events: readonly TaskEvent[]): Task {
  const statuses = events.filter((event) => event.type === 'status');
  const status = statuses.at(-1);
  if (!status) throw new Error(`The log of task ${record.id} has no status`);
  return {
    id: record.id,
    contextId: record.contextId,
    owner: record.owner,
    skill: record.skill,
    createdAt: record.createdAt,
    expiresAt: record.expiresAt,
    status,
    statuses,
    history: historyOf(events),
    artifacts: artifactsOf(events, !isActive(status.state)),
    metadata: metadataOf(statuses),
    requestMetadata: requestMetadataOf(events),
  };
}

export function historyOf(events: readonly TaskEvent[]): Message[] {
  const history: Message[] = [];
  for (const event of events) {
    for (const message of inputOf(event)?.messages ?? []) history.push(message);
    // Questions and answers are part of the conversation; progress reports and errors are not.
    if (event.type === 'status' && event.message && /^completed$|-required$/.test(event.state)) {
      history.push(event.message);
    }
  }
  return history;
}

export function metadataOf(events: readonly TaskEvent[]): JsonObject {
  return merged(events, (event) => (event.type === 'status' ? event.metadata : undefined));
}

export function requestMetadataOf(events: readonly TaskEvent[]): JsonObject {
  return merged(events, (event) => inputOf(event)?.metadata);
}

function merged(events: readonly TaskEvent[], pick: (event: TaskEvent) => JsonObject | undefined): JsonObject {
  const layers: JsonObject[] = [];
  for (const event of events) {
    const layer = pick(event);
    if (layer) layers.push(layer);
  }
  if (layers.length < 2) return layers[0] ?? {};
  // Not `Object.assign`, which would take a key named `__proto__` for the prototype.
  return Object.fromEntries(layers.flatMap((layer) => Object.entries(layer)));
}

function artifactsOf(events: readonly TaskEvent[], turnIsOver: boolean): Artifact[] {
  const artifacts = new Map<string, Artifact>();
  const unfinished = new Set<Artifact>();
  for (const event of events) {
    if (event.type !== 'chunk') continue;
    const artifact = addChunk(event.append ? artifacts.get(event.artifactId) : undefined, event);
    artifacts.set(event.artifactId, artifact);
    if (event.last) unfinished.delete(artifact);
    else unfinished.add(artifact);
  }
  if (turnIsOver) for (const artifact of unfinished) artifact.metadata = { partial: true };
  return [...artifacts.values()];
}

function addChunk(artifact: Artifact | undefined, { artifactId, name, description, part }: ChunkEvent): Artifact {
  if (!artifact) return { artifactId, name, description, parts: [{ ...part }] };
  const tail = artifact.parts.at(-1);
  if (tail?.kind === 'text' && part.kind === 'text' && continuesText(tail, part)) tail.text += part.text;
  else if (part.kind !== 'text' || part.text !== '') artifact.parts.push({ ...part });
  return artifact;
}
