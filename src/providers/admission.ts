import { MINUTE } from '../common/time-units.js';
import type { ProviderFailure, ResponseHeaders, Usage } from './adapter.js';
import type { Verdict } from './health/breaker.js';
import { readRateLimits } from './health/rate-limit-headers.js';
import type { KeyUse, Target } from './target.js';

/** How long a refusal is believed when the provider names no wait. */
const PAUSES = { bad_key: 5 * MINUTE, out_of_credit: 15 * MINUTE, unknown_model: 5 * MINUTE };
const FIRST_COOLDOWN = 2000;

/** One call's claim on a target. Its end teaches the breaker, the key or the model: whichever is to blame, no more. */
export class Admission {
  private readonly probe: boolean;
  private readonly mark: [number, number];
  private ended = false;

  constructor(
    private readonly target: Target,
    readonly use: KeyUse,
    private readonly inputTokens: number,
    now: number,
  ) {
    this.probe = target.provider.breaker.begin(now);
    this.mark = use.quota.begin(inputTokens);
    target.provider.count(1, inputTokens, now);
    target.provider.calls++;
    target.calls++;
    target.inFlight++;
  }

  heard(headers: ResponseHeaders): void {
    this.use.quota.hear(readRateLimits(headers, Date.now()), this.mark);
    this.target.provider.touch(this.target);
  }

  /** Replaces the tokens that were expected by those that were billed, however the call ended. */
  billed(tokens: number): void {
    this.target.provider.count(0, tokens - this.inputTokens, Date.now());
  }

  /** The call was never made, so it uses none of the provider's limits. */
  withdrawn(): void {
    this.target.provider.count(-1, -this.inputTokens, Date.now());
    this.target.provider.calls--;
  }

  succeeded({ outputTokens }: Usage, latencyMs: number): void {
    const { target, use } = this;
    use.key.verified = true;
    use.strikes = 0;
    target.provider.latencies.add(latencyMs);
    target.latency = towards(target.latency ?? latencyMs, latencyMs);
    target.typicalOutput = Math.ceil(towards(target.typicalOutput, outputTokens));
    this.end('success');
  }

  failed(failure: ProviderFailure): void {
    const { retryAfterMs, provenKind: kind = failure.kind } = failure;
    const { target, use } = this;
    const now = Date.now();
    target.provider.failedCalls++;
    if (kind === 'bad_key' || kind === 'out_of_credit') {
      use.key.parked = { reason: kind, until: now + Math.max(PAUSES[kind], retryAfterMs ?? 0) };
      use.key.verified = false;
    } else if (kind === 'unknown_model') {
      target.lockout = { reason: 'model_locked_out', until: now + PAUSES[kind] };
    } else if (kind === 'rate_limited' || (kind === 'unavailable' && retryAfterMs)) {
      // Calls that were already under way when the limit struck add no strike of their own.
      if (!use.cooldown || use.cooldown.until <= now) use.strikes++;
      const wait = retryAfterMs ?? Math.min(MINUTE, FIRST_COOLDOWN * 2 ** (use.strikes - 1));
      use.cooldown = { reason: 'rate_limited', until: Math.max(now + wait, use.cooldown?.until ?? 0) };
    }
    this.end(kind === 'unavailable' ? 'failure' : 'neutral');
  }

  /** Ends a claim that has not ended otherwise. */
  end(verdict: Verdict = 'neutral'): void {
    if (this.ended) return;
    this.ended = true;
    this.target.inFlight--;
    this.target.provider.touch(this.target);
    this.target.provider.breaker.end(verdict, this.probe, Date.now());
  }
}

function towards(average: number, sample: number): number {
  return average + 0.2 * (sample - average);
}
