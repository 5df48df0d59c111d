import { MINUTE } from '../../common/time-units.js';
import type { BreakerSettings } from '../../config/routing-settings.js';
import type { Obstacle } from './obstacle.js';

export type BreakerState = 'CLOSED' | 'OPEN' | 'HALF_OPEN';

/** `neutral` says nothing of the provider's health: a cancel, a rate limit, the caller's own mistake. */
export type Verdict = 'success' | 'failure' | 'neutral';

type Memory = Record<'failures' | 'lastFailureAt' | 'openUntil' | 'failureRate', number>;

const FAILURE_HALF_LIFE = MINUTE;
const PROBE_WAIT = 1000;

/** Opens after enough failures in a row. After the pause, one probe decides whether it closes. */
export class Breaker {
  /** In a row. */
  failures = 0;
  lastFailureAt: number | undefined;
  private openUntil = 0;
  private probing = false;
  private failureRate = 0;

  constructor(private readonly settings: BreakerSettings) {}

  /** What nodes share of it. Undefined until it has seen a failure. */
  get memory(): Memory | undefined {
    const { failures, lastFailureAt, openUntil } = this;
    // Rounded, or each success would be news for ever.
    const failureRate = Math.round(this.failureRate * 100) / 100;
    return lastFailureAt === undefined ? undefined : { failures, lastFailureAt, openUntil, failureRate };
  }

  set memory(memory: Memory | undefined) {
    Object.assign(this, memory);
  }

  state(now: number): BreakerState {
    if (this.openUntil === 0) return 'CLOSED';
    return now < this.openUntil ? 'OPEN' : 'HALF_OPEN';
  }

  obstacle(now: number): Obstacle | undefined {
    if (now < this.openUntil) return { reason: 'circuit_breaker_open', until: this.openUntil };
    return this.probing ? { reason: 'circuit_breaker_open', until: now + PROBE_WAIT } : undefined;
  }

  /** From 0 to 1. Failures fade with time, so a provider that is being avoided is tried again. */
  health(now: number): number {
    if (this.lastFailureAt === undefined) return 1;
    return 1 - this.failureRate * 0.5 ** (Math.max(0, now - this.lastFailureAt) / FAILURE_HALF_LIFE);
  }

  reset(): void {
    this.failures = this.openUntil = this.failureRate = 0;
    this.probing = false;
  }

  /** Returns whether this call is the probe. */
  begin(now: number): boolean {
    return this.state(now) === 'HALF_OPEN' && (this.probing = true);
  }

  end(verdict: Verdict, probe: boolean, now: number): void {
    if (probe) this.probing = false;
    // A call that began before the breaker opened is old news.
    if (verdict === 'neutral' || (this.openUntil !== 0 && !probe)) return;
    if (verdict === 'success') {
      this.failures = this.openUntil = 0;
      this.failureRate *= 0.8;
      return;
    }
    this.failureRate = 1 - 0.8 * this.health(now);
    this.lastFailureAt = now;
    if (++this.failures >= this.settings.failures) this.openUntil = now + this.settings.pause;
  }
}
