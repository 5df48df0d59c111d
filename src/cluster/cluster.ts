import { setTimeout as sleep } from 'node:timers/promises';
import type { BeforeApplicationShutdown, OnApplicationBootstrap, OnApplicationShutdown } from '@nestjs/common';
import { NEVER, type Observable } from 'rxjs';
import { SharedRuns } from '../common/shared-runs.js';
import { type Beat, LONE_NODE, type Peers, type Topic, TOPICS_CHANGED } from '../database/peers.js';
import type { Log } from '../telemetry/log.js';
import { repeatEvery, type Routine } from '../telemetry/routine.js';
import { Locks } from './locks.js';

/** The longest that a node goes without asking what has changed, should a notification be lost. */
const POLL_EVERY = 400;

/** Runs a change when no other is under way anywhere, and this node has seen them all. */
export type InTurn = <T>(change: () => Promise<T>) => Promise<T>;

interface Follower {
  topic: Topic;
  reread: () => Promise<void>;
  /** The version that it has read. */
  version?: number;
  reading?: Promise<void>;
}

/** This server among those that share its database. On SQLite it is alone, and hears nothing. */
export class Cluster implements OnApplicationBootstrap, BeforeApplicationShutdown, OnApplicationShutdown {
  /** Other servers may be using the database, so nothing in this one's memory is the last word. */
  readonly shared: boolean;
  readonly locks: Locks;
  /** What the other nodes' commits signal. */
  readonly signals: Observable<string[]>;
  /** This node was taken for dead. Whatever it was running is no longer its own. */
  readonly expelled: Observable<void>;

  private last: Beat = { versions: {}, others: 0 };
  private readonly beats = new SharedRuns(() => this.beat());
  private readonly followers: Follower[] = [];
  private readonly routines: Routine[] = [];
  private readonly pollEvery: number;
  private heartbeat: Routine | undefined;
  private phase: 'starting' | 'running' | 'stopping' = 'starting';

  private constructor(
    private readonly peers: Peers | undefined,
    lease: number,
    private readonly log: Log,
  ) {
    this.shared = peers !== undefined;
    this.pollEvery = Math.min(POLL_EVERY, lease / 4);
    this.locks = new Locks(peers);
    this.signals = peers?.signals ?? NEVER;
    this.expelled = peers?.expelled ?? NEVER;
    this.expelled.subscribe(() => log.error('This node lost its lease, and its running tasks with it'));
    this.signals.subscribe((signals) => {
      // The heartbeat reports a failure, and makes up for it.
      if (signals.includes(TOPICS_CHANGED)) this.beats.run().catch(() => undefined);
    });
  }

  /** Expels overdue nodes first, so that the rest of the start settles their work. */
  static async join(peers: Peers | undefined, lease: number, log: Log): Promise<Cluster> {
    const cluster = new Cluster(peers, lease, log);
    if (!peers) return cluster;
    await cluster.beats.run();
    cluster.heartbeat = repeatEvery(cluster.pollEvery, log, 'Renewing the lease', () => cluster.beats.run());
    return cluster;
  }

  get node(): number {
    return this.peers?.node ?? LONE_NODE;
  }

  get hasOthers(): boolean {
    return this.last.others > 0;
  }

  /** Calls `reread` after each change to the topic, and again until it succeeds. It may hear of this node's own. */
  follow(topic: Topic, reread: () => Promise<void>): void {
    this.followers.push({ topic, reread });
  }

  /** Follows a topic that this node changes too, and gives the way to change it. No change overlaps a reread. */
  share(topic: Topic, reread: () => Promise<void>): InTurn {
    this.follow(topic, () => this.locks.inTurnHere(topic, reread));
    return (change) =>
      this.locks.inTurn(topic, async () => {
        if (this.shared) await reread();
        return change();
      });
  }

  /** Resolves once this node has read, or failed to read, the changes that were made to the topics before now. */
  async catchUp(...topics: Topic[]): Promise<void> {
    await this.beats.run();
    for (const follower of this.followers) {
      while (topics.includes(follower.topic) && follower.reading) await follower.reading;
    }
  }

  /** Repeats work that only a shared database needs, several times a second. */
  poll(name: string, work: () => Promise<void>): void {
    const whileRunning = async () => (this.phase === 'running' ? work() : undefined);
    if (this.shared) this.routines.push(repeatEvery(this.pollEvery, this.log, name, whileRunning));
  }

  /**
   * Has one node at a time do a job. `begin` is called whenever this node takes the job over, and its signal aborts
   * when it loses it. Resolves after the first try.
   */
  async lead(job: string, begin: (lost: AbortSignal) => Promise<void>): Promise<void> {
    const tryToLead = async () => {
      const lock = await this.locks.tryLock(job);
      await (lock &&
        begin(lock.lost).catch(async (error: unknown) => {
          await lock.release();
          throw error;
        }));
    };
    await tryToLead();
    this.poll(`Taking over ${job}`, tryToLead);
  }

  onApplicationBootstrap(): void {
    this.phase = 'running';
  }

  /** The heartbeat goes on, for the tasks that are finishing. */
  async beforeApplicationShutdown(): Promise<void> {
    this.phase = 'stopping';
    const work = [
      ...this.routines.map((routine) => routine.stop()),
      ...this.followers.flatMap((it) => it.reading ?? []),
    ];
    // A database that has gone silent must not hold up the stop.
    await Promise.race([Promise.all(work), sleep(POLL_EVERY, undefined, { ref: false })]);
  }

  onApplicationShutdown(): void {
    void this.heartbeat?.stop();
  }

  private async beat(): Promise<void> {
    if (this.peers) this.last = await this.peers.beat();
    for (const follower of this.followers) this.update(follower);
  }

  private update(follower: Follower): void {
    const { topic } = follower;
    const version = this.last.versions[topic];
    if (this.phase !== 'running' || follower.reading || follower.version === version) return;
    follower.reading = follower.reread().then(
      () => {
        Object.assign(follower, { version, reading: undefined });
        this.update(follower);
      },
      (error: unknown) => {
        follower.reading = undefined;
        this.log.throttledError('A change on another node could not be read', { topic, error });
      },
    );
  }
}
