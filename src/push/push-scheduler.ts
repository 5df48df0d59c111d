import { type BeforeApplicationShutdown, Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import type { Subscription } from 'rxjs';
import { Cluster } from '../cluster/cluster.js';
import { SharedRuns } from '../common/shared-runs.js';
import { Database } from '../database/database.js';
import { OrderRelay } from '../tasks/cluster/order-relay.js';
import { commitsIn } from '../tasks/store/task-writes.js';
import { TaskEntity } from '../tasks/store/task.entity.js';
import type { TaskChange } from '../tasks/task-update.js';
import type { TaskRecord } from '../tasks/task.js';
import { TasksService } from '../tasks/tasks.service.js';
import { Log } from '../telemetry/log.js';
import { Courier, type NextTurn } from './courier.js';
import { DeliveryQueue } from './delivery-queue.js';
import { notifies } from './notifications.js';
import { PushConfigEntity } from './push-config.entity.js';
import { CONFIGS_CHANGED } from './push-writes.js';

const PAUSE_AFTER_FAULT = 1000;

type Watched = Pick<PushConfigEntity, 'task' | 'id' | 'key' | 'version' | 'receiver'> & Pick<TaskRecord, 'owner'>;

interface Webhook extends Watched {
  /** Set from when a turn is queued until it ends. There is one at a time, which keeps notifications in order. */
  turn?: AbortController;
  backoff?: NodeJS.Timeout;
  /** What happened during the turn, which it may have been too early to see. */
  missed?: 'event' | 'change';
}

/**
 * Gives each live config a turn whenever it may have something to send. All else about a config is in the store.
 * One node at a time does this for all. Its lock and its signals share a connection, so while it leads it misses none.
 */
@Injectable()
export class PushScheduler implements OnApplicationBootstrap, BeforeApplicationShutdown {
  /** By the task's serial, then the config's id. */
  private readonly webhooks = new Map<number, Map<string, Webhook>>();
  /** Weak, because a send may never commit. */
  private readonly uncommitted = new WeakMap<TaskRecord, Map<Watched, number>>();
  private readonly queue = new DeliveryQueue();
  private readonly rereads = new SharedRuns((tasks: number[]) => this.reread(tasks));
  /** Set while this node leads. */
  private changes: Subscription | undefined;
  private stopped = false;

  constructor(
    private readonly database: Database,
    private readonly tasks: TasksService,
    private readonly relay: OrderRelay,
    private readonly courier: Courier,
    private readonly cluster: Cluster,
    private readonly log: Log,
  ) {}

  onApplicationBootstrap(): Promise<void> {
    return this.cluster.lead('webhooks', async (lost) => {
      if (this.stopped) return;
      lost.addEventListener('abort', () => this.standDown());
      this.changes = this.tasks.changes.subscribe((change) => this.taskChanged(change));
      this.changes.add(this.cluster.signals.subscribe((signals) => this.heard(signals)));
      this.changes.add(this.relay.storedAlongside.subscribe((task) => this.rereadUntilDone(task)));
      for (const config of await this.liveConfigs()) this.watch(config);
    });
  }

  /** What is cut short here is sent again by the next to lead. */
  beforeApplicationShutdown(): void {
    this.stopped = true;
    this.standDown();
  }

  /** For a config that has just been stored. */
  watch({ task, id, key, version, receiver, owner }: Watched): void {
    if (!this.changes) return;
    const ofTask = this.webhooks.get(task) ?? new Map<string, Webhook>();
    this.webhooks.set(task, ofTask);
    ofTask.set(id, Object.assign(ofTask.get(id) ?? { task, id, owner }, { key, version, receiver }));
    this.interrupt(task, id);
  }

  /** For a config that will be stored along with the event after `lastEvent`. */
  watchOnceCommitted(task: TaskRecord, lastEvent: number, config: Watched): void {
    this.uncommitted.set(task, (this.uncommitted.get(task) ?? new Map<Watched, number>()).set(config, lastEvent));
  }

  /** Drops any attempt or pause under way, and reads the config again. */
  interrupt(task: number, id: string): void {
    const webhook = this.webhooks.get(task)?.get(id);
    if (!webhook) return;
    webhook.missed = 'change';
    if (webhook.turn) webhook.turn.abort();
    else this.queueTurn(webhook);
  }

  private standDown(): void {
    this.changes?.unsubscribe();
    this.changes = undefined;
    for (const [task, ofTask] of this.webhooks) for (const id of ofTask.keys()) this.interrupt(task, id);
  }

  private heard(signals: string[]): void {
    for (const { serial } of commitsIn(signals)) this.webhooks.get(serial)?.forEach((webhook) => this.nudge(webhook));
    for (const signal of signals) {
      if (signal.startsWith(CONFIGS_CHANGED)) this.rereadUntilDone(Number(signal.slice(CONFIGS_CHANGED.length)));
    }
  }

  private rereadUntilDone(task: number): void {
    this.rereads.run(task).catch(() => {
      if (this.changes) setTimeout(() => this.rereadUntilDone(task), PAUSE_AFTER_FAULT).unref();
    });
  }

  /** Leaves alone the configs that have not changed, whose attempts would otherwise be made twice. */
  private async reread(tasks: number[]): Promise<void> {
    const live = await this.liveConfigs(tasks);
    const keys = new Set(live.map(({ key }) => key));
    for (const config of live) {
      const webhook = this.webhooks.get(config.task)?.get(config.id);
      if (webhook?.key === config.key) this.nudge(webhook);
      else this.watch(config);
    }
    for (const task of tasks) {
      this.webhooks.get(task)?.forEach(({ id, key }) => keys.has(key) || this.interrupt(task, id));
    }
  }

  private liveConfigs(tasks?: number[]): Promise<Watched[]> {
    const query = this.database.reader
      .createQueryBuilder(PushConfigEntity, 'config')
      .innerJoin(TaskEntity, 'owned', 'owned.serial = config.task')
      .select('owned.owner', 'owner')
      .where("config.state = 'live'");
    for (const column of ['task', 'id', 'key', 'version', 'receiver']) query.addSelect(`config.${column}`, column);
    if (tasks) query.andWhere('config.task IN (:...tasks)', { tasks });
    return query.getRawMany();
  }

  private nudge(webhook: Webhook): void {
    if (webhook.turn) webhook.missed ??= 'event';
    else if (!webhook.backoff) this.queueTurn(webhook);
  }

  private taskChanged({ task, events }: TaskChange): void {
    this.webhooks.get(task.serial)?.forEach((webhook) => {
      if (events.some((event) => notifies(webhook.version, event))) this.nudge(webhook);
    });
    this.uncommitted.get(task)?.forEach((lastEvent, config, waiting) => {
      if (!events.some(({ number }) => number > lastEvent)) return;
      waiting.delete(config);
      this.watch(config);
    });
  }

  private queueTurn(webhook: Webhook): void {
    clearTimeout(webhook.backoff);
    webhook.backoff = webhook.missed = undefined;
    if (!this.changes) return this.drop(webhook);
    const { signal } = (webhook.turn = new AbortController());
    this.queue.add(webhook.owner, webhook.receiver, async () => {
      const next = await this.takeTurn(webhook, signal);
      webhook.turn = undefined;
      this.schedule(webhook, next);
    });
  }

  private takeTurn({ task, id }: Webhook, signal: AbortSignal): Promise<NextTurn> {
    if (signal.aborted) return Promise.resolve('now');
    return this.courier.takeTurn(task, id, signal).catch((error: unknown) => {
      if (!this.stopped) this.log.throttledError('A push notification could not be prepared or recorded', { error });
      return Date.now() + PAUSE_AFTER_FAULT;
    });
  }

  private schedule(webhook: Webhook, next: NextTurn): void {
    if (next === 'now' || webhook.missed === 'change' || (next === 'on-event' && webhook.missed)) {
      this.queueTurn(webhook);
    } else if (typeof next === 'number') {
      webhook.backoff = setTimeout(() => this.queueTurn(webhook), Math.max(0, next - Date.now())).unref();
    } else if (next === 'never') {
      this.drop(webhook);
    }
  }

  private drop({ task, id }: Webhook): void {
    const ofTask = this.webhooks.get(task);
    ofTask?.delete(id);
    if (ofTask?.size === 0) this.webhooks.delete(task);
  }
}
