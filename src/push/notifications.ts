import { Injectable } from '@nestjs/common';
import { type ChunkEvent, continuesText, endsTask, type TaskEvent } from '../tasks/task-event.js';
import { isActive } from '../tasks/task-state.js';
import type { TaskUpdate } from '../tasks/task-update.js';
import { foldTask, metadataOf, type TaskRecord } from '../tasks/task.js';
import { Outbox, type Pending } from './outbox.js';
import type { PushVersion } from './push-config.js';

export interface Notification {
  /** Of the last event that it covers. */
  number: number;
  /** The task ends here. */
  last: boolean;
  contentType: string;
  body: string;
}

export type EncodeUpdate = (update: TaskUpdate) => unknown;

/** A 0.3 notification is the whole task, which is too much to send for each chunk. */
const FORMATS: Record<PushVersion, { contentType: string; wholeTask: boolean }> = {
  '1.0': { contentType: 'application/a2a+json', wholeTask: false },
  '0.3': { contentType: 'application/json', wholeTask: true },
};

/** A receiver that has fallen behind gets this many small text chunks at a time. */
const MERGED_CHUNKS = 64;

export function notifies(version: PushVersion, event: TaskEvent): boolean {
  return event.type === 'status' || (event.type === 'chunk' && !FORMATS[version].wholeTask);
}

function isProgress(event: TaskEvent): boolean {
  return event.type === 'status' && event.state === 'working';
}

/** Makes a config's next notification from the task's log: first the task as a whole, then what follows. */
@Injectable()
export class Notifications {
  private readonly encoders = new Map<PushVersion, EncodeUpdate>();

  constructor(private readonly outbox: Outbox) {}

  /** The dialects know the wire formats, and register them before the application starts. */
  encodeWith(version: PushVersion, encode: EncodeUpdate): void {
    this.encoders.set(version, encode);
  }

  async startingAt(first: TaskEvent, { config: { version, horizon }, task }: Pending): Promise<Notification> {
    const encode = this.encoders.get(version);
    if (!encode) throw new Error(`No encoder is registered for A2A ${version}`);
    const { contentType, wholeTask } = FORMATS[version];
    const whole = horizon === null || wholeTask;
    let event = first;
    if (horizon !== null && wholeTask) event = await this.latestProgress(task.serial, first, horizon);
    else if (horizon !== null && first.type === 'chunk')
      event = await this.withFollowingText(task.serial, first, horizon);
    const body = JSON.stringify(encode(await this.updateFor(task, event, whole)));
    return { number: event.number, last: endsTask(event), contentType, body };
  }

  private async updateFor(task: TaskRecord, event: TaskEvent, whole: boolean): Promise<TaskUpdate> {
    const id = String(event.number);
    if (!whole && event.type === 'chunk') return { type: 'chunk', id, task, chunk: event };
    if (!whole && event.type === 'status' && isActive(event.state)) {
      return { type: 'status', id, task, status: event, final: false, metadata: event.metadata };
    }
    const events = [...(await this.outbox.events(task.serial, 0, event.number - 1, whole ? 'all' : 'statuses')), event];
    if (whole || event.type !== 'status') return { type: 'snapshot', id, task: foldTask(task, events) };
    return { type: 'status', id, task, status: event, final: true, metadata: metadataOf(events) };
  }

  /** Each report would be the whole task again, so a receiver that has fallen behind gets the last of a series. */
  private async latestProgress(serial: number, first: TaskEvent, horizon: number): Promise<TaskEvent> {
    if (!isProgress(first)) return first;
    let latest = first;
    for (const next of await this.outbox.events(serial, first.number, horizon, 'statuses')) {
      if (!isProgress(next)) break;
      latest = next;
    }
    return latest;
  }

  private async withFollowingText(serial: number, first: ChunkEvent, horizon: number): Promise<ChunkEvent> {
    const { part } = first;
    if (part.kind !== 'text' || first.last) return first;
    const through = Math.min(horizon, first.number + MERGED_CHUNKS);
    for (const next of await this.outbox.events(serial, first.number, through, 'small')) {
      if (next.number !== first.number + 1 || next.type !== 'chunk' || next.part.kind !== 'text') break;
      if (!next.append || next.artifactId !== first.artifactId || !continuesText(part, next.part)) break;
      part.text += next.part.text;
      first.number = next.number;
      first.last = next.last;
      if (next.last) break;
    }
    return first;
  }
}
