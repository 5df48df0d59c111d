import { Injectable } from '@nestjs/common';
import { Subject } from 'rxjs';
import { excerpt, RequestError } from '../../common/errors.js';
import { TurnoverMap } from '../../common/turnover-map.js';
import { Database } from '../../database/database.js';
import type { Write } from '../../database/write.js';
import { Log } from '../../telemetry/log.js';
import { TaskStore } from '../store/task-store.js';
import type { TaskChange } from '../task-update.js';
import { type TaskRecord } from '../task.js';
import { type JournalHost, TaskJournal } from './task-journal.js';

/** Leaves the commit itself a quarter of the 100 ms within which a chunk reaches the log. */
const COMMIT_DELAY = 75;

const GROUP_SIZE = 64;

interface Slot {
  journal: TaskJournal | Promise<TaskJournal | undefined>;
  holders: number;
}

/** Keeps one journal for each task that is in use, so that all who run, change or read a task share its log. */
@Injectable()
export class OpenTasks implements JournalHost {
  readonly changes = new Subject<TaskChange>();
  private readonly slots = new TurnoverMap<string, Slot>();
  /** One timer serves them all, so that their chunks share a commit. */
  private readonly due = new TurnoverMap<string, TaskJournal>();
  private timer: NodeJS.Timeout | undefined;
  private closed = false;

  constructor(
    private readonly database: Database,
    private readonly store: TaskStore,
    private readonly log: Log,
  ) {}

  /** The caller releases the journal. */
  create(record: TaskRecord, fingerprint?: string): TaskJournal {
    const journal = new TaskJournal({ record, events: [], size: 0 }, this, fingerprint);
    this.slots.set(record.id, { journal, holders: 1 });
    return journal;
  }

  /** The caller releases the journal. With an `owner`, anyone else's task is reported as missing. */
  async acquire(id: string, owner: string | undefined): Promise<TaskJournal> {
    let slot = this.slots.get(id);
    if (!slot) this.slots.set(id, (slot = { journal: this.load(id), holders: 0 }));
    slot.holders++;
    try {
      const journal = await slot.journal;
      if (journal && (owner === undefined || journal.record.owner === owner)) return journal;
      throw new RequestError('task_not_found', `Task not found: ${excerpt(id)}`, { data: { taskId: excerpt(id) } });
    } catch (error) {
      this.release(id);
      throw error;
    }
  }

  async use<T>(id: string, owner: string | undefined, work: (journal: TaskJournal) => T | Promise<T>): Promise<T> {
    const journal = await this.acquire(id, owner);
    try {
      return await work(journal);
    } finally {
      journal.release();
    }
  }

  /** Works on a few at a time, so that their writes share commits and their logs do not fill the memory. */
  async useEach(ids: readonly string[], work: (journal: TaskJournal) => Promise<void>): Promise<void> {
    for (let start = 0; start < ids.length; start += GROUP_SIZE) {
      await Promise.all(ids.slice(start, start + GROUP_SIZE).map((id) => this.use(id, undefined, work)));
    }
  }

  hold(id: string): void {
    const slot = this.slots.get(id);
    if (slot) slot.holders++;
  }

  release(id: string): void {
    const slot = this.slots.get(id);
    if (slot && --slot.holders === 0) this.slots.delete(id);
  }

  commit({ record: { id } }: TaskJournal, writes: readonly Write[]): Promise<void> {
    if (this.due.get(id)) {
      this.due.delete(id);
      this.release(id);
    }
    return this.database.commit(writes);
  }

  committed({ record, events, stored }: TaskJournal, from: number): void {
    if (this.changes.observed && stored > from) this.changes.next({ task: record, events: events.slice(from, stored) });
  }

  commitSoon(journal: TaskJournal): void {
    if (this.closed || this.due.get(journal.record.id)) return;
    journal.hold();
    this.due.set(journal.record.id, journal);
    this.timer ??= setTimeout(() => void this.commitDue(), COMMIT_DELAY);
  }

  /** Its listeners leave on hearing of the failure, and the next to ask reads the store again. */
  abandon({ record }: TaskJournal, error: unknown): void {
    this.log.error('The store refused a change to a task', { taskId: record.id, error });
  }

  /** Waits until every change made so far is committed, or has failed to be, and has been acted on. */
  async settle(): Promise<void> {
    await Promise.allSettled(this.slots.values().map(async ({ journal }) => (await journal)?.commit()));
    await new Promise(setImmediate);
  }

  async close(): Promise<void> {
    this.closed = true;
    await this.commitDue();
    await this.settle();
  }

  private async commitDue(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    const commits = this.due.values().map((journal) => journal.commit());
    const failure = (await Promise.allSettled(commits)).find((result) => result.status === 'rejected');
    if (failure) this.log.throttledError('Task changes are waiting for the database', { error: failure.reason });
  }

  private async load(id: string): Promise<TaskJournal | undefined> {
    const stored = await this.store.load(id);
    return stored && new TaskJournal(stored, this);
  }
}
