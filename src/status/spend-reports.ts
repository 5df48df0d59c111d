import { Injectable } from '@nestjs/common';
import type { Caller } from '../auth/caller.js';
import { dayOf, firstDayOfMonth } from '../common/calendar.js';
import { toUsd } from '../common/money.js';
import { DAY } from '../common/time-units.js';
import { Budgets } from '../spend/budgets.js';
import { type GroupedTotal, Ledger } from '../spend/ledger.js';

export const RANGES = ['1d', '7d', '30d', '90d', 'ytd'] as const;
export type Range = (typeof RANGES)[number];

/** Amounts are in USD. */
export interface SpendLine {
  id: string;
  requests: number;
  /** Null if any call had an unknown price. */
  cost: number | null;
  /** What the calls with a known price cost. */
  pricedCost: number;
  tokens: number;
  inputTokens: number;
  outputTokens: number;
  unpricedRequests: number;
  /** Calls whose usage the provider never reported. */
  estimatedRequests: number;
}

export interface SpendReport {
  from: string;
  scope: 'own' | 'all';
  total: SpendLine;
  /** Dearest first, like `models`. */
  providers: SpendLine[];
  models: SpendLine[];
}

/** Amounts are in USD. */
export interface BudgetReport {
  limit: number;
  per: 'day' | 'month';
  spent: number;
  /** Reserved by calls that are under way. */
  held: number;
  remaining: number;
  resetAt: string;
}

type Total = GroupedTotal<'provider' | 'model'>;

/** Spend as a caller may see it: an agent its own, an admin everyone's. */
@Injectable()
export class SpendReports {
  constructor(
    private readonly ledger: Ledger,
    private readonly budgets: Budgets,
  ) {}

  async over(range: Range, { id, role }: Caller): Promise<SpendReport> {
    const fromDay = firstDayOf(range, Date.now());
    const owner = role === 'admin' ? undefined : id;
    const totals = await this.ledger.totals(['provider', 'model'], fromDay, owner);
    const providers = [...new Set(totals.map(({ provider }) => provider))].map((name) => {
      const own = totals.filter(({ provider }) => provider === name);
      return lineOf(name, own);
    });
    return {
      from: new Date(fromDay * DAY).toISOString(),
      scope: owner === undefined ? 'all' : 'own',
      total: lineOf('total', totals),
      providers: providers.sort(dearestFirst),
      models: totals.map((total) => lineOf(`${total.provider}/${total.model}`, [total])).sort(dearestFirst),
    };
  }

  /** Null for a key without a budget. */
  async budgetOf(caller: Caller): Promise<BudgetReport | null> {
    await this.budgets.refresh(caller);
    const standing = this.budgets.standing(caller);
    if (!standing || !caller.budget) return null;
    const { limit, spent, held, resetAt } = standing;
    return {
      limit: toUsd(limit),
      per: caller.budget.per,
      spent: toUsd(spent),
      held: toUsd(held),
      remaining: Math.max(0, toUsd(limit - spent - held)),
      resetAt: new Date(resetAt).toISOString(),
    };
  }
}

/** Ranges are whole UTC days, the last of which is today. */
function firstDayOf(range: Range, now: number): number {
  const today = dayOf(now);
  return range === 'ytd' ? firstDayOfMonth(today, -new Date(now).getUTCMonth()) : today + 1 - parseInt(range);
}

function lineOf(id: string, totals: Total[]): SpendLine {
  const sum = (count: Exclude<keyof Total, 'provider' | 'model' | 'cost'>) =>
    totals.reduce((all, total) => all + total[count], 0);
  const pricedCost = toUsd(totals.reduce((all, { cost }) => all + cost, 0n));
  return {
    id,
    requests: sum('requests'),
    cost: sum('unpricedRequests') > 0 ? null : pricedCost,
    pricedCost,
    tokens: sum('inputTokens') + sum('outputTokens'),
    inputTokens: sum('inputTokens'),
    outputTokens: sum('outputTokens'),
    unpricedRequests: sum('unpricedRequests'),
    estimatedRequests: sum('estimatedRequests'),
  };
}

function dearestFirst(a: SpendLine, b: SpendLine): number {
  return b.pricedCost - a.pricedCost;
}
