import { randomUUID } from 'node:crypto';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import type { Caller } from '../auth/caller.js';
import { DAY_MS, dayOf, firstDayOfMonth } from '../common/calendar.js';
import type { Money } from '../common/money.js';
import { Log } from '../telemetry/log.js';
import { type Account, type BudgetStanding, CallerAccount, type TaskAccount } from './account.js';
import { type Bill, type Charged, Ledger, type Payment } from './ledger.js';

export interface Reservation {
  /** Stores what to charge if the server dies before `settle`. */
  persist(bill: Bill): Promise<void>;
  /** Frees the amount, and charges the bill if there is one. Only the first call counts. */
  settle(bill: Charged | undefined): void;
}

/**
 * Running totals of spend. Checking and reserving take no await between them, and this process is the database's
 * only writer, so no two calls can be granted the same money.
 */
@Injectable()
export class Budgets implements OnModuleInit {
  private readonly accounts = new Map<string, CallerAccount>();

  constructor(
    private readonly ledger: Ledger,
    private readonly log: Log,
  ) {}

  async onModuleInit(): Promise<void> {
    const count = await this.ledger.settleOpenHolds();
    if (count > 0) this.log.warn('Charged the provider calls that were open when the server stopped', { count });
    const totals = await this.ledger.totals(['day', 'owner'], firstDayOfMonth(dayOf(Date.now())));
    for (const { day, owner, cost } of totals.sort((a, b) => a.day - b.day))
      this.accountOf(owner).charge(cost, day * DAY_MS);
  }

  standing({ id, budget }: Caller, now = Date.now()): BudgetStanding | undefined {
    return budget && this.accountOf(id).standing(budget, now);
  }

  reserve(payment: Payment, task: TaskAccount, amount: Money): Reservation {
    const accounts: Account[] = [task, this.accountOf(payment.owner)];
    for (const account of accounts) account.held += amount;
    let holdId: string | undefined;
    return {
      persist: (bill) => this.ledger.hold((holdId = randomUUID()), payment, bill),
      settle: (bill) => {
        if (accounts.length === 0) return;
        const now = Date.now();
        for (const account of accounts.splice(0)) {
          account.held -= amount;
          account.charge(bill?.cost ?? 0n, now);
        }
        this.ledger.settle(holdId, payment, bill, now, (error) => {
          this.log.error('A charge could not be stored', { ...payment, cost: bill?.cost?.toString(), error });
        });
      },
    };
  }

  private accountOf(owner: string): CallerAccount {
    let account = this.accounts.get(owner);
    if (!account) this.accounts.set(owner, (account = new CallerAccount()));
    return account;
  }
}
