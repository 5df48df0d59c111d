import type { Money } from '../../common/money.js';
import type { TaskAccount } from '../../spend/account.js';
import type { Charged } from '../../spend/charges.js';
import type { RemoteCall } from './remote-calls.js';

/** A turn's money in the accounts of its task and that task's ancestors. */
export class Tab {
  private open: boolean;
  private readonly amount: Money;

  constructor(
    readonly call: RemoteCall,
    private readonly account: TaskAccount,
  ) {
    this.open = !call.settled;
    this.amount = this.open ? BigInt(call.reserved ?? 0) : 0n;
    for (const each of account.lineage()) each.held += this.amount;
  }

  /** Only the first call counts. */
  close(bill: Charged | undefined): void {
    if (!this.open) return;
    this.open = false;
    for (const account of this.account.lineage()) {
      account.held -= this.amount;
      account.charge(bill?.cost ?? 0n, Date.now(), bill);
    }
  }

  /** The run is over before the cost is known, so all that was set aside counts as gone. */
  abandon(): void {
    if (!this.open) return;
    this.close({ inputTokens: 0, outputTokens: 0, cost: this.amount, estimated: false });
    for (const account of this.account.lineage()) account.unpriced = true;
  }

  /** An agent's figure covers its whole task, so it makes up for earlier turns that had none. */
  nowPriced(): void {
    this.account.unpriced = false;
  }
}
