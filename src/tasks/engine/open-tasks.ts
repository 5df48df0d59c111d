import { Injectable } from '@nestjs/common';
import { Subject } from 'rxjs';
import { Cluster } from '../../cluster/cluster.js';
import { SharedRuns } from '../../common/shared-runs.js';
import { TurnoverMap } from '../../common/turnover-map.js';
import { Database } from '../../database/database.js';
import { TaskIds } from '../../database/task-ids.js';
import type { Write } from '../../database/write.js';
import { Log } from '../../telemetry/log.js';
import { newsAfter, TaskNews } from '../store/task-news.js';
import { taskNotFound, TaskStore } from '../store/task-store.js';
import type { LogSpan } from '../store/task-writes.js';
import type { TaskChange } from '../task-update.js';
import type { TaskRecord } from '../task.js';
import { type JournalHost, Overtaken, TaskJournal } from './task-journal.js';

/** Leaves the commit itself a quarter of the 100 ms within which a chunk reaches the log. */
const COMMIT_DELAY = 75;

const GROUP_SIZE = 64;

/** Each time, another node has changed the task, so a caller who keeps losing is told to come back. */
const MOST_TRIES = 20;

interface Slot {
  journal: TaskJournal | Promise<TaskJournal | undefined>;
  holders: number;
}

/** Keeps one journal for each task that is in use, so that all who run, change or read a task share its log. */
@Injectable()
export class OpenTasks implements JournalHost {
  /** This node's commits. */
  readonly changes = new Subject<TaskChange>();
  /** The server has stopped, and what is still working is left for the next. */
  closed = false;
  /** By serial. */
  private readonly slots = new TurnoverMap<number, Slot>();
  /** One timer serves them all, so that their chunks share a commit. */
  private readonly due = new TurnoverMap<number, TaskJournal>();
  private readonly catchUps = new SharedRuns((journals: TaskJournal[]) => this.readOn([...new Set(journals)]));
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly database: Database,
    private readonly store: TaskStore,
    private readonly news: TaskNews,
    private readonly ids: TaskIds,
    private readonly cluster: Cluster,
    private readonly log: Log,
  ) {
    cluster.expelled.subscribe(() => {
      for (const journal of this.loaded()) journal.abandon(new Overtaken());
    });
  }

  get node(): number {
    return this.cluster.node;
  }

  /** The caller releases the journal. */
  create(record: TaskRecord, fingerprint?: string): TaskJournal {
    const journal = new TaskJournal({ record, events: [], size: 0 }, this, fingerprint);
    this.slots.set(record.serial, { journal, holders: 1 });
    return journal;
  }

  /** The caller releases the journal. With an `owner`, anyone else's task is reported as missing. */
  async acquire(id: string, owner: string | undefined): Promise<TaskJournal> {
    const { serial } = this.ids.keyOf(id);
    const open = this.slots.get(serial);
    const slot = open ?? this.load(serial);
    slot.holders++;
    try {
      const journal = await slot.journal;
      if (journal?.record.id !== id || (owner !== undefined && journal.record.owner !== owner)) throw taskNotFound(id);
      if (open && this.cluster.shared && journal.mayChangeElsewhere) await this.catchUps.run(journal);
      return journal.abandoned ? await this.acquire(id, owner) : journal;
    } catch (error) {
      this.vacate(serial, slot);
      throw error;
    }
  }

  /** If another node changes the task first, `work` is run again on the task as it then is. */
  async use<T>(id: string, owner: string | undefined, work: (journal: TaskJournal) => T | Promise<T>): Promise<T> {
    for (let tries = 1; ; tries++) {
      const journal = await this.acquire(id, owner);
      try {
        return await work(journal);
      } catch (error) {
        if (!(error instanceof Overtaken) || tries === MOST_TRIES) throw error;
      } finally {
        journal.release();
      }
    }
  }

  /** Works on a few at a time, so that their writes share commits and their logs do not fill the memory. */
  async useEach(ids: readonly string[], work: (journal: TaskJournal) => Promise<void>): Promise<void> {
    for (let start = 0; start < ids.length; start += GROUP_SIZE) {
      await Promise.all(ids.slice(start, start + GROUP_SIZE).map((id) => this.use(id, undefined, work)));
    }
  }

  /** Reads what other nodes have added to a task, if it is open here. */
  catchUp(serial: number): Promise<void> | undefined {
    const slot = this.slots.get(serial);
    return slot && Promise.resolve(slot.journal).then((journal) => journal && this.catchUps.run(journal));
  }

  /** How far this node has read each open task that is not its own to run. */
  followed(): LogSpan[] {
    return this.loaded().flatMap((journal) => (journal.mayChangeElsewhere ? spanAfter(journal) : []));
  }

  /** The same for those that are. */
  runningHere(): LogSpan[] {
    return this.loaded().flatMap((journal) => (journal.runsHere ? spanAfter(journal) : []));
  }

  hold(journal: TaskJournal): void {
    const slot = this.slots.get(journal.record.serial);
    if (slot?.journal === journal) slot.holders++;
  }

  release(journal: TaskJournal): void {
    const slot = this.slots.get(journal.record.serial);
    if (slot?.journal === journal) this.vacate(journal.record.serial, slot);
  }

  commit(journal: TaskJournal, writes: readonly Write[]): Promise<void> {
    this.undue(journal);
    return this.database.commit(writes);
  }

  committed({ record, events, stored }: TaskJournal, from: number): void {
    if (this.changes.observed && stored > from) this.changes.next({ task: record, events: events.slice(from, stored) });
  }

  commitSoon(journal: TaskJournal): void {
    if (this.closed || journal.abandoned || this.due.get(journal.record.serial)) return;
    journal.hold();
    this.due.set(journal.record.serial, journal);
    this.timer ??= setTimeout(() => void this.commitDue(), COMMIT_DELAY);
  }

  /** The next to ask for the task reads the store again. */
  forget(journal: TaskJournal, error: unknown): void {
    const { serial, id: taskId } = journal.record;
    this.undue(journal);
    if (this.slots.get(serial)?.journal === journal) this.slots.delete(serial);
    if (!(error instanceof Overtaken)) this.log.error('The store refused a change to a task', { taskId, error });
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

  private undue(journal: TaskJournal): void {
    if (this.due.get(journal.record.serial) !== journal) return;
    this.due.delete(journal.record.serial);
    journal.release();
  }

  private load(serial: number): Slot {
    const journal = this.store.load(serial).then((stored) => stored && (slot.journal = new TaskJournal(stored, this)));
    const slot: Slot = { journal, holders: 0 };
    this.slots.set(serial, slot);
    return slot;
  }

  private loaded(): TaskJournal[] {
    return this.slots.values().flatMap(({ journal }) => (journal instanceof TaskJournal ? journal : []));
  }

  private vacate(serial: number, slot: Slot): void {
    if (--slot.holders === 0 && this.slots.get(serial) === slot) this.slots.delete(serial);
  }

  private async readOn(journals: TaskJournal[]): Promise<void> {
    const found = await this.news.readSpans(journals.map(spanAfter));
    const bySerial = new Map(found.map((news) => [news.record.serial, news]));
    for (const journal of journals) {
      const news = bySerial.get(journal.record.serial);
      if (news) journal.takeIn(newsAfter(news, journal.revision));
    }
  }
}

function spanAfter({ record, revision }: TaskJournal): LogSpan {
  return { serial: record.serial, after: revision };
}
