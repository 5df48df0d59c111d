import type { ObstacleReason } from '../providers/health/obstacle.js';
import type { Price } from '../providers/price.js';
import type { Target } from '../providers/target.js';
import type { Allowance, BudgetRefusal } from './allowance.js';
import type { Route } from './route.js';
import type { PromptSize } from './tokens/prompt-size.js';

/** A target that can take the call, and on what terms. */
export interface Candidate {
  target: Target;
  /** Its place in the route. */
  position: number;
  size: PromptSize;
  price: Price | undefined;
  maxTokens: number | undefined;
  /** In picodollars, for an answer of the same length at every target; undefined if the price is. */
  listCost: number | undefined;
  /** The budget covers only a short answer here, so it is a last resort. */
  cramped: boolean;
}

export type SkipReason =
  | ObstacleReason
  | BudgetRefusal
  | 'provider_disabled'
  | 'price_unknown'
  | 'cost_unbounded'
  | 'context_too_small'
  | 'input_not_supported';

export interface Skipped {
  target: Target;
  reason: SkipReason;
  /** For a reason that will pass. */
  until?: number;
}

export interface Needs {
  size: PromptSize;
  maxTokens: number | undefined;
  allowance: Allowance | undefined;
  /** The cap under a budget when nothing else gives one. */
  budgetedMaxTokens: number;
  /** A window of this size has already proved too small. */
  outgrownWindow: number;
  /** The maximums that targets have named in refusing this request. */
  namedLimits?: ReadonlyMap<Target, { limit: number }>;
  allowed: ((target: Target) => boolean) | undefined;
}

/** In tokens. */
const ORDINARY_ANSWER = 256;

/** Sorts a route's targets into those that can take the call and those that cannot, with the reason. */
export function screen(route: Route, tried: ReadonlySet<Target>, needs: Needs, now: number): [Candidate[], Skipped[]] {
  const candidates: Candidate[] = [];
  const skipped: Skipped[] = [];
  route.targets.forEach((target, position) => {
    // A caller reads its own decisions, so a target that it may not use is not even named as skipped.
    if (tried.has(target) || needs.allowed?.(target) === false) return;
    const terms = termsAt(target, position, needs, now);
    if (typeof terms === 'string') return void skipped.push({ target, reason: terms });
    const obstacle = target.obstacle(terms.size.likely, now);
    if (obstacle) skipped.push({ target, reason: obstacle.reason, until: obstacle.until });
    else candidates.push(terms);
  });
  return [candidates, skipped];
}

function termsAt(target: Target, position: number, needs: Needs, now: number): Candidate | SkipReason {
  if (target.provider.disabled) return 'provider_disabled';
  const { allowance } = needs;
  const size = needs.size.at(target);
  const inputTokens = size.likely;
  if (size.images > 0 && !target.takesImages) return 'input_not_supported';
  const window = target.contextWindow ?? Infinity;
  if (inputTokens >= window || window <= needs.outgrownWindow) return 'context_too_small';

  const price = target.priceAt(now);
  const budgeted = allowance !== undefined && !price?.free;
  let maxTokens = needs.maxTokens ?? (budgeted ? (target.maxOutputTokens ?? needs.budgetedMaxTokens) : undefined);
  const named = needs.namedLimits?.get(target);
  if (named) maxTokens = Math.min(maxTokens ?? Infinity, named.limit);
  let cramped = false;
  if (maxTokens !== undefined) {
    // Providers refuse a cap that the model or its window cannot hold. The margin covers an estimate that is low.
    const room = Math.max(window - Math.min(size.mostAt(target), inputTokens * 1.25 + 16), (window - inputTokens) / 2);
    maxTokens = Math.ceil(Math.min(maxTokens, target.maxOutputTokens ?? Infinity, room));
    if (budgeted) {
      if (!price) return 'price_unknown';
      if (target.uncappedReasoning) return 'cost_unbounded';
      const cap = allowance.capFor(price, size.mostAt(target), maxTokens, needs.maxTokens !== undefined);
      if (typeof cap === 'string') return cap;
      cramped = cap < Math.min(maxTokens, needs.maxTokens ?? ORDINARY_ANSWER);
      maxTokens = cap;
    }
  }
  const listCost = price?.estimate(inputTokens, Math.min(ORDINARY_ANSWER, needs.maxTokens ?? Infinity));
  return { target, position, size, price, maxTokens, listCost, cramped };
}
