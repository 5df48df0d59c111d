import { FairQueue } from './fair-queue.js';

export const DELIVERY_LIMITS = { overall: 512, perCaller: 128, perOrigin: 16 };

/** Bounds the attempts under way: overall, for each caller and for each origin. */
export class DeliveryQueue {
  /** Comes first, so that attempts which wait for one slow origin do not take all of their caller's places. */
  private readonly byCallerAndOrigin = new FairQueue({ overall: Infinity, perLane: DELIVERY_LIMITS.perOrigin });
  private readonly byCaller = new FairQueue({ overall: Infinity, perLane: DELIVERY_LIMITS.perCaller });
  private readonly byOrigin = new FairQueue({ overall: DELIVERY_LIMITS.overall, perLane: DELIVERY_LIMITS.perOrigin });

  /** The attempt must not reject. */
  add(caller: string, origin: string, attempt: () => Promise<void>): void {
    this.byCallerAndOrigin.add(`${origin} ${caller}`, () =>
      this.byCaller.run(caller, () => this.byOrigin.run(origin, attempt)),
    );
  }
}
