import { Injectable, type OnModuleInit } from '@nestjs/common';
import type { Caller } from '../auth/caller.js';
import { Cluster } from '../cluster/cluster.js';
import { dayOf, firstDayOfMonth } from '../common/calendar.js';
import { fromUsd, type Money } from '../common/money.js';
import { SharedRuns } from '../common/shared-runs.js';
import { DAY } from '../common/time-units.js';
import { Database } from '../database/database.js';
import { ignoreConflict } from '../database/write.js';
import { Log } from '../telemetry/log.js';
import { type Account, type BudgetStanding, CallerAccount, type TaskAccount } from './account.js';
import { type Ceiling, type Payment, settling } from './charges.js';
import { Ledger } from './ledger.js';
import { Reservation } from './reservation.js';

const FIRST_SWEEP_AT = 1024;

/**
 * Running totals of spend. Checking and reserving take no await between them, so no two calls of this process can be
 * granted the same money. Between nodes, the database decides as it stores each reservation.
 */
@Injectable()
export class Budgets implements OnModuleInit {
  private readonly accounts = new Map<string, CallerAccount>();
  private sweepAt = FIRST_SWEEP_AT;
  private readonly refreshes = new SharedRuns((owners: string[]) => this.readAccounts([...new Set(owners)]));

  constructor(
    private readonly ledger: Ledger,
    private readonly database: Database,
    private readonly cluster: Cluster,
    private readonly log: Log,
  ) {
    cluster.follow('nodes', () => this.chargeOrphans());
  }

  async onModuleInit(): Promise<void> {
    await this.chargeOrphans();
    if (this.cluster.shared) return;
    const today = dayOf(Date.now());
    const totals = await this.ledger.totals(['day', 'owner'], firstDayOfMonth(today));
    // A day that is yet to come, from a clock that was ahead, must not renew the budget.
    for (const { day, owner, cost } of totals.sort((a, b) => a.day - b.day))
      this.accountOf(owner).charge(cost, Math.min(day, today) * DAY);
  }

  /** Takes in what the caller has spent and holds on other nodes. Undefined if there is nothing to wait for. */
  refresh({ id, budget }: Caller): Promise<void> | undefined {
    return budget && this.cluster.shared ? this.refreshes.run(id) : undefined;
  }

  /** As of the last `refresh`, and what this node has done since. */
  standing({ id, budget }: Caller, now = Date.now()): BudgetStanding | undefined {
    return budget && this.accountOf(id).standing(budget, now);
  }

  reserve(caller: Caller, payment: Payment, task: TaskAccount, amount: Money): Reservation {
    const ceiling = amount > 0n && this.cluster.shared ? ceilingOf(caller) : undefined;
    const key = new AccountByOwner(this, caller.id);
    const accounts = task.parent ? [...task.lineage(), key] : [task, key];
    return new Reservation(payment, accounts, amount, ceiling, this.database, this.log);
  }

  /** Use it at once: an empty account may be dropped. */
  accountOf(owner: string): CallerAccount {
    let account = this.accounts.get(owner);
    if (account) return account;
    if (this.accounts.size >= this.sweepAt) this.dropEmptyAccounts();
    this.accounts.set(owner, (account = new CallerAccount()));
    return account;
  }

  /** Token issuers bring callers without end. Only those who hold money, or have spent some this month, need keeping. */
  private dropEmptyAccounts(): void {
    const now = Date.now();
    for (const [owner, account] of this.accounts) {
      const { spent, held } = account.standing({ usd: 0, per: 'month' }, now);
      if (spent === 0n && held === 0n) this.accounts.delete(owner);
    }
    this.sweepAt = Math.max(FIRST_SWEEP_AT, this.accounts.size * 2);
  }

  private async readAccounts(owners: string[]): Promise<void> {
    const today = dayOf(Date.now());
    for (const figures of await this.ledger.accounts(owners, today, this.cluster.node))
      this.accountOf(figures.owner).adopt(today, figures);
  }

  private async chargeOrphans(): Promise<void> {
    const holds = await this.ledger.orphanedHolds();
    const commits = holds.map((hold) => this.database.commit(settling(hold.id, hold, hold, hold.at)));
    await Promise.all(commits.map((commit) => commit.catch(ignoreConflict)));
    if (holds.length > 0)
      this.log.warn('Charged the provider calls that were open when the server stopped', { count: holds.length });
  }
}

/** A call that holds no money can outlast its caller's empty account, so it finds the account anew each time. */
class AccountByOwner implements Account {
  constructor(
    private readonly budgets: Budgets,
    private readonly owner: string,
  ) {}

  get held(): Money {
    return this.budgets.accountOf(this.owner).held;
  }

  set held(amount: Money) {
    this.budgets.accountOf(this.owner).held = amount;
  }

  charge(cost: Money, at: number): void {
    this.budgets.accountOf(this.owner).charge(cost, at);
  }
}

export function ceilingOf({ budget }: Caller): Ceiling | undefined {
  const today = dayOf(Date.now());
  return budget && { limit: fromUsd(budget.usd), fromDay: budget.per === 'day' ? today : firstDayOfMonth(today) };
}
