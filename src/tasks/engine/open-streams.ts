import { Unavailable } from '../../common/errors.js';

/** Counts those who wait on tasks without running one, in all and for each caller. */
export class OpenStreams {
  private readonly byCaller = new Map<string | undefined, number>();
  private total = 0;

  constructor(private readonly limit: number) {}

  of(callerId: string): number {
    return this.byCaller.get(callerId) ?? 0;
  }

  /** Returns the function that closes it. Without a caller, it counts only towards the limit. */
  open(callerId?: string): () => void {
    if (this.total >= this.limit) {
      throw new Unavailable('The server has all the open streams that it can');
    }
    this.add(callerId, 1);
    return () => this.add(callerId, -1);
  }

  private add(callerId: string | undefined, change: number): void {
    this.total += change;
    const count = (this.byCaller.get(callerId) ?? 0) + change;
    if (count > 0) this.byCaller.set(callerId, count);
    else this.byCaller.delete(callerId);
  }
}
