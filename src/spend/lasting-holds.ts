import { Injectable, type OnModuleInit } from '@nestjs/common';
import type { Caller } from '../auth/caller.js';
import { Cluster } from '../cluster/cluster.js';
import type { Money } from '../common/money.js';
import { Database } from '../database/database.js';
import type { Write } from '../database/write.js';
import { Budgets, ceilingOf } from './budgets.js';
import { type Charged, holding, insertLastingHold, type Payment, settling } from './charges.js';
import { Ledger } from './ledger.js';

export interface LastingHold extends Payment {
  id: string;
  /** Null if no budget applies. */
  amount: Money | null;
}

/**
 * Money that is set aside for work that goes on elsewhere when this server stops. It belongs to no node, so a crash
 * charges nothing, and any node can settle it. A shared database counts it itself; a lone server counts it in memory.
 */
@Injectable()
export class LastingHolds implements OnModuleInit {
  constructor(
    private readonly budgets: Budgets,
    private readonly ledger: Ledger,
    private readonly database: Database,
    private readonly cluster: Cluster,
  ) {}

  async onModuleInit(): Promise<void> {
    if (this.cluster.shared) return;
    for (const { owner, amount } of await this.ledger.lastingHolds()) this.count(owner, amount);
  }

  /** Takes the money at once. A `WriteConflict` says that another node got it first. */
  async place(hold: LastingHold, caller: Caller, alongside: Write[]): Promise<void> {
    const amount = hold.amount ?? 0n;
    const ceiling = amount > 0n && this.cluster.shared ? ceilingOf(caller) : undefined;
    const bill = { inputTokens: 0, outputTokens: 0, cost: hold.amount };
    this.count(hold.owner, amount);
    try {
      await this.database.commit([...holding(hold.id, hold, bill, ceiling, insertLastingHold), ...alongside]);
    } catch (error) {
      this.count(hold.owner, -amount);
      throw error;
    }
  }

  /** A `WriteConflict` says that it has been settled already. */
  async settle(hold: LastingHold, bill: Charged | undefined, alongside: Write[]): Promise<void> {
    await this.charge(hold, bill, alongside, hold.id);
    this.count(hold.owner, -(hold.amount ?? 0n));
  }

  /** Without a hold, one of the other writes must see to it that this happens once. */
  async charge(payment: Payment, bill: Charged | undefined, alongside: Write[], holdId?: string): Promise<void> {
    const now = Date.now();
    await this.database.commit([...settling(holdId, payment, bill, now), ...alongside]);
    if (!this.cluster.shared) this.budgets.accountOf(payment.owner).charge(bill?.cost ?? 0n, now);
  }

  private count(owner: string, amount: Money): void {
    if (!this.cluster.shared) this.budgets.accountOf(owner).held += amount;
  }
}
