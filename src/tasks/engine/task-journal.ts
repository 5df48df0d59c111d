import { Unavailable } from '../../common/errors.js';
import { StorageUnavailable, type Write, WriteConflict } from '../../database/write.js';
import type { News } from '../store/task-news.js';
import type { StoredTask } from '../store/task-store.js';
import { advanceTask, extendTask, finishTask, insertEvent, insertTask, saveCheckpoint } from '../store/task-writes.js';
import { type ChunkEvent, continuesText, type StatusEvent, type TaskEvent, type TaskInput } from '../task-event.js';
import { canMove, isTerminal, type TaskState } from '../task-state.js';
import { foldTask, type Task, type TaskRecord } from '../task.js';

/** In characters, input and output together. It also bounds what an open task holds in memory. */
const MAX_TASK_SIZE = 64 * 2 ** 20;

/** In memory, a small event takes many times its size. */
const MAX_EVENTS = 100_000;

/** A text event stops growing here, which keeps the cost of a chunk flat. */
const TEXT_EVENT_SIZE = 16_384;

/** More events than fit in `MAX_TASK_SIZE`. */
const NUMBERS_LOST_IN_A_CRASH = 1_000_000;

/** Another node changed the task first. Whoever gets this may open the task again, and go on from there. */
export class Overtaken extends Unavailable {
  constructor() {
    super('The task was changed on another node');
  }
}

export interface JournalListener {
  changed(): void;
  failed(error: unknown): void;
}

export interface JournalHost {
  readonly node: number;
  acquire(id: string, owner: undefined): Promise<TaskJournal>;
  /** Stores all that the journal has so far, which also does for an earlier `commitSoon`. */
  commit(journal: TaskJournal, writes: readonly Write[]): Promise<void>;
  /** Commits the journal within 100 ms. */
  commitSoon(journal: TaskJournal): void;
  /** The events from `from` up to `journal.stored` are now on disk. */
  committed(journal: TaskJournal, from: number): void;
  hold(journal: TaskJournal): void;
  release(journal: TaskJournal): void;
  forget(journal: TaskJournal, error: unknown): void;
}

export type StatusDetails = Omit<StatusEvent, 'type' | 'number' | 'at' | 'state'>;

/**
 * The log of an open task, and the only way to change one. Events are appended at once, which settles every race
 * in this process, and stored in order. Listeners see a chunk at once, and any other event only after its commit.
 */
export class TaskJournal {
  readonly record: TaskRecord;
  readonly events: TaskEvent[];
  readonly listeners = new Set<JournalListener>();
  /** How many of the events may be shown. */
  visible: number;
  /** How many are on disk. */
  stored: number;
  /** Why this copy can no longer be trusted, once that is so. It then stores nothing more. */
  abandoned: Error | undefined;

  private status: StatusEvent | undefined;
  private storedExpiry: number;
  private size: number;
  private lastNumber: number;
  /** The text event that later chunks can still join. */
  private openText: ChunkEvent | undefined;
  private readonly unstored: Write[] = [];
  private conditions: Write[] | undefined;
  private changed = false;
  private writing: Promise<void> | undefined;
  private nextWrite: Promise<void> | undefined;

  constructor(
    { record, events, size }: StoredTask,
    private readonly host: JournalHost,
    private readonly fingerprint: string | null = null,
  ) {
    this.record = record;
    this.events = events;
    this.size = size;
    this.storedExpiry = record.expiresAt;
    this.visible = this.stored = events.length;
    this.lastNumber = events.at(-1)?.number ?? 0;
    this.status = events.findLast((event) => event.type === 'status');
  }

  /** Counts what is not yet committed, so commit before telling a caller of it. */
  get state(): TaskState {
    return this.status?.state ?? 'submitted';
  }

  /** The number of the last stored event. */
  get revision(): number {
    return this.events[this.stored - 1]?.number ?? 0;
  }

  get runsHere(): boolean {
    return this.state === 'working' && this.record.node === this.host.node;
  }

  get runsElsewhere(): boolean {
    return this.state === 'working' && this.record.node !== this.host.node;
  }

  get mayChangeElsewhere(): boolean {
    return !this.runsHere && !isTerminal(this.state);
  }

  /** The limit that the task has grown past, if any. */
  get limitPassed(): string | undefined {
    if (this.size > MAX_TASK_SIZE) return `${MAX_TASK_SIZE / 2 ** 20} MB`;
    return this.events.length > MAX_EVENTS ? `${MAX_EVENTS.toLocaleString('en')} events` : undefined;
  }

  snapshot(count = this.visible): Task {
    return foldTask(this.record, count === this.events.length ? this.events : this.events.slice(0, count));
  }

  /** Keeps the journal open until `release`. */
  hold(): void {
    this.host.hold(this);
  }

  release(): void {
    this.host.release(this);
  }

  /** The task as it is now, after this copy was abandoned. The caller releases it. */
  reopen(): Promise<TaskJournal> {
    return this.host.acquire(this.record.id, undefined);
  }

  move(state: TaskState, details?: StatusDetails, at = Date.now()): void {
    if (this.status && !canMove(this.state, state)) throw new Error(`Invalid transition: ${this.state} → ${state}`);
    const status: StatusEvent = { type: 'status', number: this.lastNumber + 1, at, state, ...details };
    this.append(status);
    this.status = status;
    this.record.node = this.host.node;
  }

  addMessage(input: TaskInput, order?: string): void {
    this.append({ type: 'message', number: this.lastNumber + 1, input, order });
  }

  addChunk(chunk: Omit<ChunkEvent, 'type' | 'number'>): void {
    if (!this.joinOpenText(chunk)) this.append({ type: 'chunk', number: this.lastNumber + 1, ...chunk });
    this.host.commitSoon(this);
    this.reveal();
  }

  setExpiry(expiresAt: number): void {
    this.record.expiresAt = expiresAt;
    this.changed = true;
  }

  setCheckpoint(value: unknown): void {
    this.record.checkpoint = value;
    this.addWrites([saveCheckpoint({ serial: this.record.serial, checkpoint: JSON.stringify(value) })]);
  }

  /** Writes of others, which commit with the events that follow them. */
  addWrites(writes: Write[]): void {
    this.unstored.push(...writes);
    this.changed = true;
  }

  /** Writes that come before all others in the next commit, which conflicts unless they hold. */
  require(conditions: Write[]): void {
    this.conditions = conditions;
  }

  /** Adds the events that other nodes have stored. */
  takeIn({ record, revision, events, size }: News): void {
    // A write that is under way learns of them by its own condition, and may be among them.
    if (this.writing || this.abandoned || revision < this.revision) return;
    const busy = this.changed || this.runsHere;
    const fresh = events.filter(({ number }) => number > this.revision);
    if (!busy) Object.assign(this.record, record);
    if (fresh.length === 0) return;
    if (busy) return this.abandon(new Overtaken());
    for (const event of fresh) this.events.push(event);
    this.stored = this.events.length;
    this.storedExpiry = record.expiresAt;
    this.lastNumber = revision;
    this.size += size;
    this.status = fresh.findLast((event) => event.type === 'status') ?? this.status;
    this.reveal();
  }

  abandon(error: Error): void {
    if (this.abandoned) return;
    this.abandoned = error;
    this.host.forget(this, error);
    for (const listener of this.listeners) listener.failed(error);
  }

  /** Listeners may have heard chunks that a crash kept from the log. Their ids must never mean other events. */
  skipLostNumbers(): void {
    this.lastNumber += NUMBERS_LOST_IN_A_CRASH;
  }

  /** Resolves once all that has been appended is on disk and visible. */
  commit(): Promise<void> {
    if (this.abandoned) return Promise.reject(this.abandoned);
    if (!this.changed) return this.writing ?? Promise.resolve();
    if (!this.writing) return (this.writing = this.write());
    return (this.nextWrite ??= this.writing.finally(() => (this.nextWrite = undefined)).then(() => this.commit()));
  }

  /** Starts a commit that nobody waits for. Its failure reaches the listeners. */
  flush(): void {
    this.commit().catch(() => undefined);
  }

  private append(event: TaskEvent): void {
    if (isTerminal(this.state)) throw new Error(`Nothing can follow the state ${this.state}`);
    this.sealText();
    if (event.type === 'chunk' && event.part.kind === 'text' && !event.last) {
      this.openText = event;
      this.size += event.part.text.length;
    } else {
      this.encode(event);
    }
    this.events.push(event);
    this.lastNumber = event.number;
    this.changed = true;
  }

  private joinOpenText({ artifactId, part, append, last }: Omit<ChunkEvent, 'type' | 'number'>): boolean {
    const open = this.openText;
    if (open?.part.kind !== 'text' || part.kind !== 'text' || !continuesText(open.part, part)) return false;
    if (open.artifactId !== artifactId || !append || last || open.part.text.length >= TEXT_EVENT_SIZE) return false;
    open.part.text += part.text;
    this.size += part.text.length;
    return true;
  }

  private sealText(): void {
    if (this.openText?.part.kind !== 'text') return;
    this.size -= this.openText.part.text.length;
    this.encode(this.openText);
    this.openText = undefined;
  }

  private encode(event: TaskEvent): void {
    const body = JSON.stringify(event);
    this.size += body.length;
    this.unstored.push(insertEvent({ task: this.record.serial, number: event.number, type: event.type, body }));
  }

  private async write(): Promise<void> {
    this.hold();
    this.sealText();
    this.changed = false;
    const storedBefore = this.stored;
    const eventCount = this.events.length;
    const writeCount = this.unstored.length;
    const { expiresAt } = this.record;
    try {
      const writes = [this.taskWrite(), ...this.unstored];
      await this.host.commit(this, this.conditions ? [...this.conditions, ...writes] : writes);
      this.conditions = undefined;
      this.unstored.splice(0, writeCount);
      this.stored = eventCount;
      this.storedExpiry = expiresAt;
    } catch (error) {
      this.changed = true;
      this.writeFailed(error as Error);
      throw this.abandoned ?? error;
    } finally {
      this.writing = undefined;
      this.reveal();
      this.release();
    }
    this.host.committed(this, storedBefore);
  }

  private taskWrite(): Write {
    const { serial, id, owner, contextId, skill, createdAt, expiresAt } = this.record;
    const { state, fingerprint } = this;
    const revision = this.events.at(-1)?.number ?? 0;
    const at = this.status?.at ?? createdAt;
    const from = this.events[this.stored - 1]?.number;
    if (from !== undefined) {
      const same = (this.status?.number ?? 0) <= from && expiresAt === this.storedExpiry;
      if (same) return extendTask({ serial, from, revision });
      return (isTerminal(state) ? finishTask : advanceTask)({ serial, from, revision, state, at, expiresAt });
    }
    const context = JSON.stringify(contextId);
    return insertTask({ serial, id, owner, contextId: context, skill, fingerprint, state, revision, at, expiresAt });
  }

  private writeFailed(error: Error): void {
    // Nobody knows of a task that was never stored, so there is nothing to keep.
    if (this.stored === 0) return;
    if (!(error instanceof StorageUnavailable))
      return this.abandon(error instanceof WriteConflict ? new Overtaken() : error);
    this.host.commitSoon(this);
    for (const listener of this.listeners) listener.failed(error);
  }

  private reveal(): void {
    this.visible = Math.max(this.visible, this.stored);
    while (this.events[this.visible]?.type === 'chunk') this.visible++;
    for (const listener of this.listeners) listener.changed();
  }
}
