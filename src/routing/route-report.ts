import type { JsonObject } from '../common/json.js';
import { formatUsd, type Money } from '../common/money.js';
import type { TaskAccount } from '../spend/account.js';
import { type CostEnvelope, costEnvelopeOf } from '../spend/cost-envelope.js';
import type { AttemptRecord, Decision } from './decisions/decision.js';

export interface TraceEvent {
  event: 'primary_selected' | 'fallback_needed' | 'fallback_selected' | 'attempt_failed' | 'cancelled';
  provider: string;
  model: string;
  timestamp: string;
  reason?: string;
}

/** How a routed call ended, when it was not with an answer. */
export interface Refusal {
  message: string;
  /** Budget or quota stood in the way. */
  byPolicy?: boolean;
  retryAfterMs?: number;
}

const KEPT_TRACE_EVENTS = 100;

/** The result fields of a task. They cover all of its routed calls, in every turn. */
export class RouteReport {
  private envelope: CostEnvelope | undefined;
  private trace: TraceEvent[];

  constructor(
    readonly account: TaskAccount,
    private earlier: JsonObject,
  ) {
    this.envelope = earlier.cost_envelope as CostEnvelope | undefined;
    this.trace = (earlier.resilience_trace as TraceEvent[] | undefined) ?? [];
  }

  /** Adds a call, whose cost is already in the account, and gives the task's metadata. */
  add({ attempts, latencyMs }: Decision, cost: Money | null, refusal: Refusal | undefined): JsonObject {
    const last = attempts.at(-1);
    const { estimated = 0, actual, usage_estimated = false } = this.envelope ?? {};
    const estimate = last ? last.estimate : 0;
    const { account } = this;
    this.envelope = costEnvelopeOf(
      {
        spent: account.spent,
        unpriced: account.unpriced || actual === null || cost === null,
        estimated: account.estimated || usage_estimated || attempts.some((attempt) => attempt.estimated),
      },
      estimated === null || estimate === null ? null : Math.round((estimated + estimate) * 1e12) / 1e12,
    );
    this.trace = this.trace.concat(...attempts.map(traceOf)).slice(-KEPT_TRACE_EVENTS);
    const answer = refusal ? undefined : last;
    const { earlier } = this;
    return (this.earlier = {
      routing_explanation: explain(attempts, latencyMs, cost, refusal),
      cost_envelope: this.envelope,
      resilience_trace: this.trace,
      policy_verdict: refusal?.byPolicy
        ? { allowed: false, reason: refusal.message }
        : { allowed: true, reason: 'within budget and quota limits' },
      route: last ? { provider: last.provider, model: last.model } : cleared(earlier.route),
      usage: answer ? { input_tokens: answer.inputTokens, output_tokens: answer.outputTokens } : cleared(earlier.usage),
      finish_reason: answer?.outcome ?? cleared(earlier.finish_reason),
      retry_after_ms: refusal?.retryAfterMs ?? cleared(earlier.retry_after_ms),
    });
  }
}

/** Metadata is merged, so leaving a field out would let an earlier call's value stand for this one. */
function cleared(earlier: unknown): null | undefined {
  return earlier === undefined ? undefined : null;
}

function explain(
  attempts: AttemptRecord[],
  latencyMs: number,
  cost: Money | null,
  refusal: Refusal | undefined,
): string {
  const last = attempts.at(-1);
  if (!last) return `No provider was called. ${refusal?.message ?? ''}`;
  const price = cost === null ? 'unknown' : formatUsd(cost);
  const selected = `Selected ${last.model} via provider "${last.provider}" (latency: ${latencyMs}ms, cost: ${price})`;
  const failed = attempts.length - 1;
  const chosen =
    failed === 0 ? selected : `${selected} after ${failed} failed ${failed === 1 ? 'attempt' : 'attempts'}`;
  if (refusal) return `${chosen}. ${refusal.message}`;
  if (last.outcome === 'content_filter') return `${chosen}. The provider's content filter cut the answer short.`;
  if (last.outcome !== 'length') return chosen;
  const cap = last.maxTokens === undefined ? "the model's own limit" : `its cap of ${last.maxTokens} tokens`;
  return `${chosen}. The answer was cut short by ${cap}.`;
}

function traceOf(attempt: AttemptRecord, index: number, attempts: AttemptRecord[]): TraceEvent[] {
  const { provider, model, at, latencyMs, outcome, error } = attempt;
  const event = index === 0 ? 'primary_selected' : 'fallback_selected';
  const events: TraceEvent[] = [{ event, provider, model, timestamp: new Date(at).toISOString() }];
  if (error === undefined && outcome !== 'cancelled') return events;
  const timestamp = new Date(at + latencyMs).toISOString();
  if (outcome === 'cancelled') return [...events, { event: outcome, provider, model, timestamp }];
  const ending = index < attempts.length - 1 ? 'fallback_needed' : 'attempt_failed';
  return [...events, { event: ending, provider, model, timestamp, reason: outcome }];
}
