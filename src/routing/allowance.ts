import { formatUsd, fromUsd, type Money } from '../common/money.js';
import type { Price } from '../providers/price.js';
import type { BudgetStanding, TaskAccount } from '../spend/account.js';

/** An answer shorter than this is not worth paying for, unless the caller asked for one. */
const SHORTEST_CAP = 16;

/** A call with no `max_tokens` takes no smaller cap than this just because other calls hold the money. */
const CONTENDED_CAP = 1024;

/** Above that, it reserves at most this share of what its key has left, so that calls can run side by side. */
const SHARE_OF_KEY = 1 / 4;

export type BudgetRefusal = 'over_budget' | 'budget_held';

/** What a call may cost, by the task's budget and its caller's together. */
export class Allowance {
  /** In picodollars, as numbers: exact, because no single call is allowed past 2^53 of them. */
  readonly available: number;
  /** As `available`, if no other call were under way. */
  private readonly alone: number;
  private readonly shared: number;

  private constructor(
    private readonly task: Omit<BudgetStanding, 'resetAt'> | undefined,
    private readonly key: BudgetStanding | undefined,
  ) {
    this.shared = left(key, key?.held);
    this.available = Math.min(left(task, task?.held), this.shared);
    this.alone = Math.min(left(task), left(key));
  }

  /** Undefined when no budget applies. */
  static of(
    budgetUsd: number | undefined,
    { spent, held, parent }: TaskAccount,
    key: BudgetStanding | undefined,
  ): Allowance | undefined {
    let task = budgetUsd === undefined ? undefined : { limit: fromUsd(budgetUsd), spent, held };
    for (let above = parent; above; above = above.parent) {
      if (above.limit === undefined) continue;
      const shared = { limit: above.limit, spent: above.spent, held: above.held };
      if (left(shared, shared.held) < left(task, task?.held)) task = shared;
    }
    return task || key ? new Allowance(task, key) : undefined;
  }

  /** When the key's budget is the tighter one: the time at which it is renewed. */
  private get resetAt(): number | undefined {
    return left(this.key) < left(this.task) ? this.key?.resetAt : undefined;
  }

  /** How long until more is allowed. Undefined if waiting will not help. */
  renewalIn(now: number): number | undefined {
    const { resetAt } = this;
    return resetAt === undefined || this.key?.spent === 0n ? undefined : resetAt - now;
  }

  /** The largest cap, up to `wanted`, whose worst case is covered. `asked` says that the caller chose `wanted`. */
  capFor(price: Price, inputTokens: number, wanted: number, asked: boolean): number | BudgetRefusal {
    const alone = Math.min(wanted, price.affordableOutput(inputTokens, this.alone));
    if (alone < Math.min(wanted, SHORTEST_CAP)) return 'over_budget';
    const least = asked ? alone : Math.min(alone, CONTENDED_CAP);
    const affordable = price.affordableOutput(inputTokens, this.available);
    if (affordable < least) return 'budget_held';
    const fairShare = Math.floor(price.affordableOutput(inputTokens, this.shared) * SHARE_OF_KEY);
    return Math.max(least, Math.min(wanted, affordable, fairShare));
  }

  /** What to hand to an agent that decides for itself how to spend it, and may be given at most `most`. */
  lumpSum(most: Money | undefined): Money | BudgetRefusal {
    if (most === 0n || this.task?.limit === 0n || this.key?.limit === 0n) return 0n;
    const unasked = this.task ? Infinity : Math.floor(this.shared * SHARE_OF_KEY);
    const sum = Math.min(this.available, most === undefined ? unasked : Number(most));
    if (sum > 0) return BigInt(sum);
    return this.alone > this.available ? 'budget_held' : 'over_budget';
  }

  /** Finishes the sentence "… does not fit in". */
  describe(): string {
    const { resetAt } = this;
    const { limit, spent } = (resetAt === undefined ? this.task : this.key) ?? this.key ?? { limit: 0n, spent: 0n };
    const rest = spent === 0n ? '' : `the ${formatUsd(limit > spent ? limit - spent : 0n)} left of `;
    if (resetAt === undefined) return `${rest}the budget of ${formatUsd(limit)}`;
    return `${rest}the key's budget of ${formatUsd(limit)}, which resets at ${new Date(resetAt).toISOString()}`;
  }
}

function left(budget: { limit: Money; spent: Money } | undefined, held: Money = 0n): number {
  if (!budget) return Infinity;
  return Math.min(Math.max(0, Number(budget.limit - budget.spent - held)), Number.MAX_SAFE_INTEGER);
}
