import { type ChunkEvent, endsTask, endsTurn, type TaskEvent } from '../task-event.js';
import type { TaskUpdate } from '../task-update.js';
import { metadataOf, type TaskRecord } from '../task.js';

/** The most text in one update, which bounds what a slow reader's socket holds. */
const SLICE_SIZE = 65_536;

export interface ReadableLog {
  readonly record: TaskRecord;
  readonly events: readonly TaskEvent[];
  /** How many of the events may be read. */
  readonly visible: number;
}

/** What an update's id says. */
export interface Position {
  number: number;
  offset?: number;
}

export function parsePosition(id: string): Position | undefined {
  const [, number, offset] = /^(\d{1,15})(?:\.(\d{1,15}))?$/.exec(id) ?? [];
  return number === undefined
    ? undefined
    : { number: Number(number), offset: offset === undefined ? undefined : Number(offset) };
}

/** A reader's place in a log whose last text event may still grow. */
export class LogCursor {
  /** How much of the current event's text has been read. */
  private offset: number;
  /** Where the reader is, while the log has yet to get there: it read chunks on the node that has yet to store them. */
  private ahead: Position | undefined;

  constructor(
    private readonly log: ReadableLog,
    /** How many events have been begun. */
    private count: number,
  ) {
    this.offset = textIn(this.current)?.length ?? 0;
  }

  /**
   * Just after a position. One that the log does not hold, such as text that a crash kept from it, counts as the last
   * event before it, but never as the task's end: the reader has yet to hear of that.
   */
  static after(log: ReadableLog, { number, offset }: Position): LogCursor {
    const found = log.events.findLastIndex((event, index) => index < log.visible && event.number <= number);
    const event = log.events[found];
    const exact = event?.number === number;
    const cursor = new LogCursor(log, Math.max(1, event && !exact && endsTask(event) ? found : found + 1));
    if (exact && offset !== undefined) cursor.offset = Math.min(offset, cursor.offset);
    if (!exact) cursor.ahead = { number, offset };
    return cursor;
  }

  /** The reader has had the task's last event. */
  get finished(): boolean {
    return endsTask(this.current);
  }

  get id(): string {
    const event = this.current;
    const { number, offset } = this.ahead ?? {
      number: event.number,
      offset: textIn(event) === undefined ? undefined : this.offset,
    };
    return offset === undefined ? `${number}` : `${number}.${offset}`;
  }

  next(): TaskUpdate | undefined {
    let event = this.current;
    if (event.type === 'chunk' && this.offset < (textIn(event)?.length ?? 0)) return this.chunkUpdate(event);
    while (this.count < this.log.visible) {
      this.count++;
      this.offset = 0;
      event = this.current;
      if (this.ahead && this.skips(event, this.ahead)) continue;
      if (event.type === 'chunk') return this.chunkUpdate(event);
      if (event.type === 'message') continue;
      const final = endsTurn(event);
      const metadata = final ? metadataOf(this.log.events.slice(0, this.count)) : event.metadata;
      return { type: 'status', id: this.id, task: this.log.record, status: event, final, metadata };
    }
    return undefined;
  }

  private get current(): TaskEvent {
    return this.log.events[this.count - 1] as TaskEvent;
  }

  /** Passes over as much of an event as the reader has had, and says whether that is all of it. */
  private skips(event: TaskEvent, { number, offset = Infinity }: Position): boolean {
    // Only chunks are shown before they are stored.
    const had = event.type === 'chunk' && event.number <= number;
    if (!had || event.number === number) this.ahead = undefined;
    if (!had) return false;
    const length = textIn(event)?.length ?? 0;
    this.offset = event.number < number ? length : Math.min(offset, length);
    return this.offset === length;
  }

  private chunkUpdate(event: ChunkEvent): TaskUpdate {
    let chunk = event;
    if (event.part.kind === 'text') {
      const { text } = event.part;
      const start = this.offset;
      this.offset = endOfSlice(text, start);
      chunk = {
        ...event,
        part: { ...event.part, text: text.slice(start, this.offset) },
        append: event.append || start > 0,
        last: event.last && this.offset === text.length,
      };
    }
    return { type: 'chunk', id: this.id, task: this.log.record, chunk };
  }
}

function textIn(event: TaskEvent): string | undefined {
  return event.type === 'chunk' && event.part.kind === 'text' ? event.part.text : undefined;
}

/** Never between the halves of a surrogate pair, which a client outside JavaScript could not rejoin. */
function endOfSlice(text: string, start: number): number {
  const end = start + SLICE_SIZE;
  if (end >= text.length) return text.length;
  return (text.codePointAt(end - 1) ?? 0) > 0xffff ? end - 1 : end;
}
