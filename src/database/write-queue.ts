import { Histogram } from '../common/histogram.js';
import { type BatchWriter, StorageUnavailable, type Write, WriteConflict } from './write.js';

const BATCH_SIZE = 2 ** 20;
const QUEUE_SIZE = 256 * 2 ** 20;

/** A conflict has the rest of its batch run again. After a few, the batch goes in groups, which keeps the work linear. */
const MOST_RERUNS = 3;
const GROUP_SIZE = 32;

interface Operation {
  writes: readonly Write[];
  /** In bytes. */
  size: number;
  resolve: (() => void) | undefined;
  reject: (error: unknown) => void;
}

/** The one way into the database. Operations commit in order and in groups, each wholly or not at all. */
export class WriteQueue {
  readonly commitTime = new Histogram();
  private readonly waiting: Operation[] = [];
  private waitingSize = 0;
  private draining: Promise<void> | undefined;
  private closed = false;

  constructor(private readonly writer: BatchWriter) {}

  /** How many operations wait for their turn. */
  get depth(): number {
    return this.waiting.length;
  }

  /** Calls `resolve` once the writes are on disk. Neither callback may throw. */
  add(writes: readonly Write[], resolve: Operation['resolve'], reject: Operation['reject']): void {
    if (writes.length === 0) return resolve?.();
    if (this.closed) return reject(new StorageUnavailable('the server is shutting down'));
    if (this.writer.outage) return reject(this.writer.outage);
    if (this.waitingSize > QUEUE_SIZE) return reject(new StorageUnavailable('too many writes are waiting'));
    const size = writes.reduce((sum, write) => sum + write.size, 0);
    this.waitingSize += size;
    this.draining ??= this.drain();
    this.waiting.push({ writes, size, resolve, reject });
  }

  async close(): Promise<void> {
    while (this.draining) await this.draining;
    this.closed = true;
  }

  private async drain(): Promise<void> {
    // Lets every request that is ready in this turn of the event loop join the first batch.
    await new Promise(setImmediate);
    // The next batch goes out before the last one's callers run, so the disk works while they do.
    while (this.waiting.length > 0) {
      const batch = this.takeBatch();
      const startedAt = performance.now();
      const failures = await this.commitBatch(batch);
      this.commitTime.observe(performance.now() - startedAt);
      for (const operation of batch) {
        if (failures.has(operation)) operation.reject(failures.get(operation));
        else operation.resolve?.();
      }
    }
    this.draining = undefined;
  }

  private takeBatch(): Operation[] {
    let size = 0;
    const last = this.waiting.findIndex((operation) => (size += operation.size) >= BATCH_SIZE);
    this.waitingSize -= size;
    return this.waiting.splice(0, last === -1 ? this.waiting.length : last + 1);
  }

  /** Gives the errors of the operations that failed. */
  private async commitBatch(batch: Operation[]): Promise<Map<Operation, unknown>> {
    try {
      return (await this.commitAllThatHold(batch)) ?? (await this.commitInGroups(batch, GROUP_SIZE));
    } catch (error) {
      if (error instanceof StorageUnavailable || batch.length === 1)
        return new Map(batch.map((operation) => [operation, error]));
      // The database did not say which operation was bad, so each is tried alone.
      return this.commitInGroups(batch, 1);
    }
  }

  private async commitInGroups(batch: Operation[], size: number): Promise<Map<Operation, unknown>> {
    const failures = [];
    for (let start = 0; start < batch.length; start += size)
      failures.push(...(await this.commitBatch(batch.slice(start, start + size))));
    return new Map(failures);
  }

  /** Undefined, with nothing committed, if there are too many conflicts for a batch of this size. */
  private async commitAllThatHold(batch: Operation[]): Promise<Map<Operation, WriteConflict> | undefined> {
    const conflicts = new Map<Operation, WriteConflict>();
    for (const rest = [...batch]; rest.length > 0;) {
      try {
        for (const place of await this.writer.commit(rest.map(({ writes }) => writes))) {
          conflicts.set(rest[place] as Operation, new WriteConflict(place));
        }
        break;
      } catch (error) {
        if (!(error instanceof WriteConflict)) throw error;
        for (const loser of rest.splice(error.operation, 1)) conflicts.set(loser, error);
        if (conflicts.size > MOST_RERUNS && batch.length > GROUP_SIZE) return undefined;
      }
    }
    return conflicts;
  }
}
