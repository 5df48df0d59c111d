import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { BehaviorSubject, merge, Observable, tap } from 'rxjs';
import { accessLeft, type Caller } from '../auth/caller.js';
import { RequestError } from '../common/errors.js';
import { Config } from '../config/config.js';
import type { Part } from '../skills/message.js';
import { OrderRelay } from './cluster/order-relay.js';
import { TaskMirror } from './cluster/task-mirror.js';
import type { Position, ReadableLog } from './engine/log-cursor.js';
import { OpenStreams } from './engine/open-streams.js';
import { OpenTasks } from './engine/open-tasks.js';
import { type Backpressure, endOfTurn, eventsInSnapshot, followTask } from './engine/task-feed.js';
import { TaskIntake } from './engine/task-intake.js';
import { Overtaken, type TaskJournal } from './engine/task-journal.js';
import { carryOut, type MoveOrder } from './engine/task-order.js';
import { TaskRunner } from './engine/task-runner.js';
import { TaskSlots } from './engine/task-slots.js';
import { fingerprintOfKey, type SendRequest } from './send-request.js';
import { type PageRequest, type TaskFilter, TaskLists, type TaskPage, type TaskStats } from './store/task-lists.js';
import { type TaskHead, TaskStore } from './store/task-store.js';
import { isActive, isTerminal, type TaskState } from './task-state.js';
import type { TaskChange, TaskUpdate } from './task-update.js';
import type { Task } from './task.js';
import type { Viewer } from './viewer.js';

const CANCELLED = 'Cancelled by client';
const BY_HAND = 'Updated by an administrator';

export interface StreamOptions {
  paused?: Backpressure;
  /** Goes on from an earlier stream of the same task, even if the task has ended since. */
  after?: Position;
  /** Leaving the stream before the turn ends cancels the task. */
  cancelOnLeave?: boolean;
}

export interface ManualUpdate {
  state: TaskState;
  message?: string;
  /** Each becomes an artifact. */
  parts: Part[];
}

/** What every door does with tasks. Each call is scoped to its caller. */
@Injectable()
export class TasksService {
  private readonly streams: OpenStreams;

  constructor(
    private readonly intake: TaskIntake,
    private readonly openTasks: OpenTasks,
    private readonly runner: TaskRunner,
    private readonly lists: TaskLists,
    private readonly store: TaskStore,
    private readonly relay: OrderRelay,
    private readonly mirror: TaskMirror,
    private readonly slots: TaskSlots,
    config: Config,
  ) {
    this.streams = new OpenStreams(config.load.maxStreams);
  }

  /**
   * A blocking send waits for the end of the turn, unless its message only joins a task that is working. A retry holds
   * no running task's place, so it counts as a stream, and waits only until `left` emits.
   */
  async send(caller: Caller, request: SendRequest, blocking = true, left?: Observable<unknown>): Promise<Task> {
    const { journal, index, repeated } = await this.intake.accept(caller, request, blocking ? 'blocks' : 'leaves');
    const until = repeated ? left : undefined;
    let stopCounting: (() => void) | undefined;
    try {
      if (journal.events[index]?.type === 'message') return journal.snapshot();
      if (blocking && repeated && isActive(journal.state)) {
        this.slots.assertMemoryLeft();
        stopCounting = this.streams.open();
      }
      if (blocking) await endOfTurn(journal, index, until);
      return journal.snapshot(blocking || repeated ? undefined : index + 1);
    } catch (error) {
      if (!(error instanceof Overtaken)) throw error;
      return await this.openTasks.use(journal.record.id, caller.id, (current) =>
        endOfTurn(current, index, until).then(() => current.snapshot()),
      );
    } finally {
      stopCounting?.();
      journal.release();
    }
  }

  /** Sends when subscribed to. Gives the task, then its updates to the end of the turn. */
  stream(caller: Caller, request: SendRequest, options: StreamOptions = {}): Observable<TaskUpdate> {
    const open = () => this.intake.accept(caller, request, 'streams');
    return this.follow(caller, options, open, ({ journal, index, repeated }, paused) => {
      if (repeated && isActive(journal.state)) this.slots.assertMemoryLeft();
      return followTask(journal, (repeated && options.after) || index + 1, paused);
    });
  }

  /** Gives the task as it is, then its updates to the end of this turn or, if it waits for input, the next. */
  subscribe(caller: Caller, id: string, options: StreamOptions = {}): Observable<TaskUpdate> {
    const open = async () => ({ journal: await this.openTasks.acquire(id, caller.id) });
    return this.follow(caller, options, open, ({ journal }, paused) => {
      if (options.after) return followTask(journal, options.after, paused);
      if (journal.visible < journal.events.length || !isTerminal(journal.state)) {
        return followTask(journal, eventsInSnapshot(journal), paused);
      }
      throw new RequestError('unsupported_operation', `Task ${id} is ${journal.state}, so nothing more will happen`);
    });
  }

  get(viewer: Viewer, id: string): Promise<Task> {
    return this.openTasks.use(id, viewer.id, async (journal) => {
      this.runner.expireIfOverdue(journal);
      // Reading goes on while the database cannot be written, and then shows the last state that was stored.
      if (journal.visible < journal.events.length) await journal.commit().catch(() => undefined);
      return journal.snapshot();
    });
  }

  cancel(viewer: Viewer, id: string): Promise<Task> {
    return this.move(viewer, id, { state: 'canceled', said: CANCELLED, parts: [] }, 'task.cancel', (state) => {
      return new RequestError('task_not_cancelable', `Task ${id} is already ${state}`, { data: { taskId: id, state } });
    });
  }

  /** Moves a task by hand, which stops its skill. */
  update(viewer: Viewer, id: string, { state, message: said = BY_HAND, parts }: ManualUpdate): Promise<Task> {
    return this.move(viewer, id, { state, said, parts }, 'task.update', (from) => {
      return new RequestError('invalid_params', `Invalid transition: ${from} → ${state}`, { field: 'params.state' });
    });
  }

  list(viewer: Viewer, filter: TaskFilter, page: PageRequest): Promise<TaskPage> {
    return this.lists.page(viewer, filter, page);
  }

  stats(viewer: Viewer): Promise<TaskStats> {
    return this.lists.stats(viewer);
  }

  /** How many streams of tasks the caller has open on this node. */
  streamsOf(callerId: string): number {
    return this.streams.of(callerId);
  }

  /** Where a task is stored, without reading its log. */
  head(viewer: Viewer, id: string): Promise<TaskHead> {
    return this.store.head(id, viewer.id);
  }

  /** The id of the task that a send with this `retryKey` started, if one did. */
  startedBy(caller: Caller, retryKey: string): Promise<string | undefined> {
    return this.store.idByFingerprint(fingerprintOfKey(caller.id, retryKey));
  }

  /** A task's log as far as it is committed. */
  log(viewer: Viewer, id: string): Promise<ReadableLog> {
    return this.openTasks.use(id, viewer.id, ({ record, events, stored }) => {
      return { record, events: events.slice(0, stored), visible: stored };
    });
  }

  /** Every commit that this node makes. Observers run on the hot path, so they must be quick. */
  get changes(): Observable<TaskChange> {
    return this.openTasks.changes;
  }

  /** The changes on all nodes, for a reader who counts as an open stream. */
  watch(): Observable<TaskChange> {
    return new Observable((subscriber) => {
      subscriber.add(this.streams.open());
      return merge(this.changes, this.mirror.changes).subscribe(subscriber);
    });
  }

  /** What an admin does to another caller's task is recorded in the same commit. */
  private move(
    { id: owner, admin }: Viewer,
    id: string,
    change: Pick<MoveOrder, 'state' | 'said' | 'parts'>,
    action: 'task.cancel' | 'task.update',
    refusal: (from: TaskState) => RequestError,
  ): Promise<Task> {
    const order: MoveOrder = {
      type: 'move',
      id: randomUUID(),
      ...change,
      audit: admin === undefined ? undefined : { admin, action },
    };
    return this.openTasks.use(id, owner, async (journal) => {
      if (journal.runsElsewhere) await this.relay.pass(order, journal);
      const from = journal.state;
      const legal = carryOut(order, journal, this.runner);
      await journal.commit();
      if (legal) return journal.snapshot();
      throw refusal(from);
    });
  }

  private cancelForLeaving(caller: Caller, journal: TaskJournal, wasAdmin: boolean): void {
    // A reader whose key changed, or whose server stopped, did not leave.
    const putOut = accessLeft(caller) <= 0 || (wasAdmin && caller.role !== 'admin') || this.openTasks.closed;
    if (putOut || !isActive(journal.state)) return;
    const { id } = journal.record;
    // A stream's own copy of its task is out of date once another node has taken the task over.
    this.openTasks
      .use(id, caller.id, async ({ state }) => {
        if (isActive(state)) await this.cancel(caller, id);
      })
      .catch(() => undefined);
  }

  private follow<Opened extends { journal: TaskJournal }>(
    caller: Caller,
    { paused = new BehaviorSubject(false), cancelOnLeave }: StreamOptions,
    open: () => Promise<Opened>,
    read: (opened: Opened, paused: Backpressure) => Observable<TaskUpdate>,
  ): Observable<TaskUpdate> {
    // Not `defer`: the journal must be released, and the task cancelled, even if the reader left while it opened.
    return new Observable((subscriber) => {
      subscriber.add(this.streams.open(caller.id));
      const wasAdmin = caller.role === 'admin';
      open()
        .then((opened) => {
          const { journal } = opened;
          const leave = () => this.cancelForLeaving(caller, journal, wasAdmin);
          if (cancelOnLeave && subscriber.closed) leave();
          subscriber.add(() => journal.release());
          if (subscriber.closed) return;
          const updates = read(opened, paused);
          // `unsubscribe` is not called for a stream that ends or fails by itself.
          (cancelOnLeave ? updates.pipe(tap({ unsubscribe: leave })) : updates).subscribe(subscriber);
        })
        .catch((error: unknown) => subscriber.error(error));
    });
  }
}
