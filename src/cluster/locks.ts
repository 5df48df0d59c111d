import { setTimeout as sleep } from 'node:timers/promises';
import { Unavailable } from '../common/errors.js';
import { OneAtATime } from '../common/one-at-a-time.js';
import type { Peers } from '../database/peers.js';

const TRY_AGAIN_AFTER = 20;

const LONGEST_WAIT = 30_000;

export class LockBusy extends Unavailable {
  constructor(name: string) {
    super(`Another node has been changing the ${name} for too long`);
  }
}

export interface Lock {
  /** Aborts when the lock is released, or goes with the connection. */
  lost: AbortSignal;
  release(): Promise<void>;
}

/** Named locks over all nodes. A dead node's go with its connection, and a paused one's with its lease. */
export class Locks {
  private readonly held = new Map<string, AbortController>();
  private readonly queues = new Map<string, OneAtATime>();

  constructor(
    private readonly peers: Peers | undefined,
    private readonly longestWait = LONGEST_WAIT,
  ) {
    peers?.disconnected.subscribe(() => {
      for (const [name, holder] of [...this.held]) this.drop(name, holder);
    });
  }

  /** Undefined if anyone has the lock, this node included. */
  async tryLock(name: string): Promise<Lock | undefined> {
    if (this.held.has(name)) return undefined;
    const holder = new AbortController();
    this.held.set(name, holder);
    let unlock: (() => Promise<void>) | undefined;
    try {
      unlock = this.peers ? await this.peers.tryLock(name) : () => Promise.resolve();
    } finally {
      if (!unlock) this.drop(name, holder);
    }
    const release = async () => {
      await unlock?.();
      this.drop(name, holder);
    };
    return unlock && { lost: holder.signal, release };
  }

  /** Skips the work if it is under way anywhere. */
  async unlessBusy(name: string, work: () => Promise<void>): Promise<void> {
    const lock = await this.tryLock(name);
    if (lock) await work().finally(() => lock.release());
  }

  /** Runs changes in turn, so that each one's check still holds when it is stored. Gives up on a holder that is stuck. */
  inTurn<T>(name: string, work: () => Promise<T>): Promise<T> {
    const deadline = performance.now() + this.longestWait;
    return this.inTurnHere(name, async () => {
      for (; ; await sleep(TRY_AGAIN_AFTER)) {
        const lock = await this.tryLock(name);
        if (lock) return work().finally(() => lock.release());
        if (performance.now() > deadline) throw new LockBusy(name);
      }
    });
  }

  /** Waits only for this node's own work of that name. For reading what others changed, between changes made here. */
  inTurnHere<T>(name: string, work: () => Promise<T>): Promise<T> {
    const queue = this.queues.get(name) ?? new OneAtATime();
    this.queues.set(name, queue);
    return queue.run(work);
  }

  private drop(name: string, holder: AbortController): void {
    if (this.held.get(name) === holder) this.held.delete(name);
    holder.abort();
  }
}
