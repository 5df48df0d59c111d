import { type BehaviorSubject, Observable, type Subscription } from 'rxjs';
import { RequestError } from '../../common/errors.js';
import { endsTurn, inputOf, type TaskEvent } from '../task-event.js';
import type { TaskUpdate } from '../task-update.js';
import { LogCursor, parsePosition, type Position, type ReadableLog } from './log-cursor.js';
import { Overtaken, type TaskJournal } from './task-journal.js';

/** True while the reader can take no more. It then catches up from the log, so nothing is queued for it. */
export type Backpressure = BehaviorSubject<boolean>;

/** In characters. A snapshot is one event, which a reader who stalls holds in memory whole. */
const OUTPUT_IN_A_SNAPSHOT = 256_000;

/** How many events a subscriber's snapshot covers: all, unless the turn's output is long. The rest follow as updates. */
export function eventsInSnapshot({ events, visible }: ReadableLog): number {
  let room = OUTPUT_IN_A_SNAPSHOT;
  let count = events.findLastIndex((event, index) => index < visible && (endsTurn(event) || inputOf(event))) + 1;
  for (const event of events.slice(count, visible)) {
    if (event.type === 'chunk') room -= (event.part.kind === 'text' ? event.part.text : JSON.stringify(event)).length;
    if (room < 0) break;
    count++;
  }
  return count;
}

/**
 * Follows a task to the end of the turn. From a count of events, it first gives the task as it was then. From a
 * position, it gives exactly what came after.
 */
export function followTask(
  journal: TaskJournal,
  from: number | Position,
  paused: Backpressure,
): Observable<TaskUpdate> {
  return new Observable((subscriber) => {
    const cursor = typeof from === 'number' ? new LogCursor(journal, from) : LogCursor.after(journal, from);
    if (cursor.finished) return subscriber.complete();
    const pump = () => {
      for (let update; !subscriber.closed && !paused.value && !journal.abandoned && (update = cursor.next());) {
        subscriber.next(update);
        if (update.type === 'status' && update.final) subscriber.complete();
      }
    };
    const failed = (error: unknown) => {
      if (!(error instanceof Overtaken)) return subscriber.error(error);
      journal.reopen().then((current) => {
        subscriber.add(() => current.release());
        if (!subscriber.closed) followTask(current, parsePosition(cursor.id) as Position, paused).subscribe(subscriber);
      }, failed);
    };
    const listener = { changed: pump, failed };
    journal.listeners.add(listener);
    subscriber.add(() => journal.listeners.delete(listener));
    if (journal.abandoned) queueMicrotask(() => failed(journal.abandoned));
    const { id } = cursor;
    subscriber.next(
      typeof from === 'number'
        ? { type: 'snapshot', id, task: journal.snapshot(from) }
        : { type: 'resumed', id, task: journal.record },
    );
    subscriber.add(paused.subscribe(pump));
  });
}

/** Resolves when the turn that holds the event at `index` has visibly ended. Rejects if `left` emits first. */
export function endOfTurn(journal: TaskJournal, index: number, left?: Observable<unknown>): Promise<void> {
  return new Promise((resolve, reject) => {
    let leaving: Subscription | undefined;
    const leave = (settle: () => void) => {
      leaving?.unsubscribe();
      journal.listeners.delete(listener);
      settle();
    };
    const listener = {
      changed: () => {
        for (; index < journal.visible; index++)
          if (endsTurn(journal.events[index] as TaskEvent)) return leave(resolve);
      },
      failed: (error: Error) => leave(() => reject(error)),
    };
    journal.listeners.add(listener);
    if (journal.abandoned) listener.failed(journal.abandoned);
    else listener.changed();
    if (left && journal.listeners.has(listener))
      leaving = left.subscribe(() => listener.failed(new RequestError('invalid_request', 'The caller has left')));
  });
}
