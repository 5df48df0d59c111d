import type { Target } from '../providers/target.js';
import type { Allowance } from './allowance.js';
import type { Skipped, SkipReason } from './candidates.js';
import type { AttemptRecord } from './decisions/decision.js';
import type { Refusal } from './route-report.js';

export interface RouteFailure extends Refusal {
  state: 'failed' | 'rejected';
}

export const NO_PROVIDER: RouteFailure = {
  state: 'failed',
  message:
    'No LLM provider is configured. Set OPENAI_API_KEY, ANTHROPIC_API_KEY, GEMINI_API_KEY or OLLAMA_HOST, ' +
    'or list `providers` in signalbox.yaml, and restart the server.',
};

const WORDS: Record<SkipReason, string> = {
  circuit_breaker_open: 'its circuit breaker is open',
  model_locked_out: 'the provider does not know the model',
  bad_key: 'the provider refused the key',
  out_of_credit: 'the account is out of credit',
  rate_limited: 'it is rate limited',
  quota_exceeded: 'its quota is used up',
  over_budget: 'it is over budget',
  budget_held: 'running calls hold the rest of the budget',
  provider_disabled: 'its provider is disabled',
  price_unknown: 'its price is unknown',
  cost_unbounded: 'no cap bounds its reasoning, so no budget can',
  context_too_small: 'the prompt is longer than its context window',
  input_not_supported: 'it takes no images',
};

const LIMITS: readonly SkipReason[] = ['quota_exceeded', 'rate_limited', 'out_of_credit'];
const MONEY: readonly SkipReason[] = ['over_budget', 'budget_held', 'price_unknown', 'cost_unbounded'];
const NAMED_TARGETS = 4;

/** Why no target could be tried at all. */
export function nothingFits(skipped: Skipped[], allowance: Allowance | undefined, now: number): RouteFailure {
  const reasons = listed(describeSkipped(skipped)) || `this caller may use none of the route's models`;
  const retryAfterMs = soonestRetry(skipped, now);
  const has = (some: readonly SkipReason[]) => skipped.some(({ reason }) => some.includes(reason));
  if (retryAfterMs !== undefined) {
    const message = `No provider can take the request for ${Math.ceil(retryAfterMs / 1000)} s (${reasons})`;
    return { state: 'failed', message, retryAfterMs, byPolicy: has(LIMITS) };
  }
  if (!allowance || !has(MONEY))
    return { state: 'rejected', message: `No model can take the request (${reasons})`, byPolicy: true };
  const resetIn = has(['over_budget']) ? allowance.renewalIn(now) : undefined;
  return {
    state: 'rejected',
    message: `The request does not fit in ${allowance.describe()} (${reasons})`,
    byPolicy: true,
    retryAfterMs: has(['budget_held']) ? 1000 : resetIn,
  };
}

/** `blocked` holds the targets that something now stands in the way of, tried or not. */
export function allFailed(
  attempts: AttemptRecord[],
  blocked: Skipped[],
  anyUsable: boolean,
  now: number,
): RouteFailure {
  const untried = blocked.filter(({ target }) => !attempts.some((attempt) => wentTo(attempt, target)));
  const reasons = [...attempts.map(describeAttempt), ...describeSkipped(untried)];
  return {
    state: 'failed',
    message: `No provider answered (${listed(reasons)})`,
    retryAfterMs: anyUsable ? undefined : soonestRetry(blocked, now),
  };
}

export function wentTo({ provider, model }: AttemptRecord, target: Target): boolean {
  return provider === target.provider.id && model === target.model;
}

export function describeAttempt({ provider, model, error, outcome }: AttemptRecord): string {
  return `${provider}/${model}: ${error ?? outcome}`;
}

/** A caller is not told of models that it may not use. */
function describeSkipped(skipped: Skipped[]): string[] {
  return skipped.map(({ target, reason }) => `${target.id}: ${WORDS[reason]}`);
}

function soonestRetry(skipped: Skipped[], now: number): number | undefined {
  const soonest = skipped.reduce((time, { until }) => Math.min(time, until ?? Infinity), Infinity);
  return soonest === Infinity ? undefined : Math.ceil(soonest - now);
}

function listed(reasons: string[]): string {
  const more = reasons.length - NAMED_TARGETS;
  return reasons.slice(0, NAMED_TARGETS).join('; ') + (more > 0 ? `; and ${more} more` : '');
}
