import { randomUUID } from 'node:crypto';
import type { Money } from '../common/money.js';
import type { Database } from '../database/database.js';
import { WriteConflict } from '../database/write.js';
import type { Log } from '../telemetry/log.js';
import type { Account } from './account.js';
import { type Bill, type Ceiling, type Charged, holding, type Payment, settling } from './charges.js';

/** Money that is set aside for one call, until the call is paid for. */
export class Reservation {
  /** Of the stored hold. It is unset again if that write fails. */
  private holdId: string | undefined;

  constructor(
    private readonly payment: Payment,
    private readonly accounts: Account[],
    private readonly amount: Money,
    private readonly ceiling: Ceiling | undefined,
    private readonly database: Database,
    private readonly log: Log,
  ) {
    for (const account of accounts) account.held += amount;
  }

  /** Stores what to charge if the server dies before `settle`. A `WriteConflict` says that another node got the money. */
  async persist(bill: Bill): Promise<void> {
    this.holdId = randomUUID();
    try {
      await this.database.commit(holding(this.holdId, this.payment, bill, this.ceiling));
    } catch (error) {
      this.holdId = undefined;
      throw error;
    }
  }

  /** Frees the amount, and charges the bill if there is one. Only the first call counts. */
  settle(bill: Charged | undefined): void {
    if (this.accounts.length === 0) return;
    const now = Date.now();
    for (const account of this.accounts.splice(0)) {
      account.held -= this.amount;
      account.charge(bill?.cost ?? 0n, now, bill);
    }
    this.store(bill, now);
  }

  private store(bill: Charged | undefined, at: number): void {
    const { payment } = this;
    this.database.commitEventually(settling(this.holdId, payment, bill, at), (error) => {
      if (!(error instanceof WriteConflict))
        return this.log.error('A charge could not be stored', { ...payment, cost: bill?.cost?.toString(), error });
      // The hold was never stored, or else another node has charged for it. By now `persist` knows which.
      setImmediate(() => {
        if (this.holdId === undefined) this.store(bill, at);
      });
    });
  }
}
