import { type BehaviorSubject, Observable } from 'rxjs';
import { endsTurn, type TaskEvent } from '../task-event.js';
import type { TaskUpdate } from '../task-update.js';
import { LogCursor, parsePosition, type Position } from './log-cursor.js';
import { Overtaken, type TaskJournal } from './task-journal.js';

/** True while the reader can take no more. It then catches up from the log, so nothing is queued for it. */
export type Backpressure = BehaviorSubject<boolean>;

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

/** Resolves when the turn that holds the event at `index` has visibly ended. */
export function endOfTurn(journal: TaskJournal, index: number): Promise<void> {
  return new Promise((resolve, reject) => {
    const leave = (settle: () => void) => {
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
  });
}
