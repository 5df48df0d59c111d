import { getHeapStatistics } from 'node:v8';
import { Injectable } from '@nestjs/common';
import type { Caller } from '../../auth/caller.js';
import { RequestError, Unavailable } from '../../common/errors.js';
import { Config } from '../../config/config.js';

/** Running tasks hold their prompts and answers in memory, so their number alone does not bound it. */
const MOST_OF_HEAP = 0.85;
const HEAP_CHECK_EVERY = 20;

/** Counts running tasks, from before their first commit, so that work is refused before it is accepted. */
@Injectable()
export class TaskSlots {
  private readonly byCaller = new Map<string, number>();
  private total = 0;
  private heapCheckedAt = -Infinity;
  private heapFull = false;

  constructor(private readonly config: Config) {}

  /** How many more turns this server can run. */
  get room(): number {
    return this.shortOfMemory() ? 0 : this.config.load.maxRunningTasks - this.total;
  }

  /** Why the caller cannot start another turn just now, if it cannot. */
  refusal(caller: Caller, needsRoom = true): RequestError | undefined {
    if ((this.byCaller.get(caller.id) ?? 0) >= (caller.rateLimit?.concurrency ?? Infinity)) return overloaded(caller);
    return needsRoom && this.room <= 0 ? overloaded() : undefined;
  }

  /** For a retry that waits, which holds its request in memory as a running task does. */
  assertMemoryLeft(): void {
    if (this.shortOfMemory()) throw overloaded();
  }

  take({ id }: Caller): void {
    this.total++;
    this.byCaller.set(id, (this.byCaller.get(id) ?? 0) + 1);
  }

  free({ id }: Caller): void {
    this.total--;
    const left = (this.byCaller.get(id) ?? 1) - 1;
    if (left > 0) this.byCaller.set(id, left);
    else this.byCaller.delete(id);
  }

  /** With nothing running, what fills the heap is garbage, and only new work will have it collected. */
  private shortOfMemory(): boolean {
    if (this.total === 0) return false;
    const now = performance.now();
    if (now - this.heapCheckedAt > HEAP_CHECK_EVERY) {
      const heap = getHeapStatistics();
      this.heapFull = heap.used_heap_size > heap.heap_size_limit * MOST_OF_HEAP;
      this.heapCheckedAt = now;
    }
    return this.heapFull;
  }
}

/** Blames the caller's own limit, if it has one. */
export function overloaded(caller?: Caller): RequestError {
  const limit = caller?.rateLimit?.concurrency;
  return limit === undefined
    ? new Unavailable('The server is running all the tasks that it can')
    : new RequestError('rate_limited', `Too many requests: the limit is ${limit} running at once`, {
        retryAfterMs: 1000,
      });
}
