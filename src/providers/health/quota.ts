import { dayOf } from '../../common/calendar.js';
import { DAY, MINUTE } from '../../common/time-units.js';
import type { LimitSettings } from '../../config/provider-settings.js';
import { longer, type Obstacle } from './obstacle.js';

export type QuotaUnit = 'requests' | 'tokens';

export interface QuotaReading {
  unit: QuotaUnit;
  /** Undefined if the provider gave only what remains. */
  limit: number | undefined;
  remaining: number;
  resetAt: number;
}

/** Allowances that a call must all fit in. One whose reset time has passed is taken to be full again. */
export abstract class Quota {
  protected windows: QuotaReading[] = [];

  /** The allowances that are still running. */
  readings(now: number): QuotaReading[] {
    return this.windows.filter(({ resetAt }) => resetAt > now);
  }

  obstacle(tokens: number, now: number): Obstacle | undefined {
    let obstacle: Obstacle | undefined;
    for (const { unit, remaining, resetAt } of this.windows) {
      if (resetAt <= now || remaining >= (unit === 'tokens' ? tokens : 1)) continue;
      obstacle = longer(obstacle, { reason: 'quota_exceeded', until: resetAt });
    }
    return obstacle;
  }

  /** What is left of the tightest allowance, from 0 to 1. */
  share(now: number): number {
    let share = 1;
    for (const { limit, remaining, resetAt } of this.windows) {
      if (resetAt > now && limit) share = Math.min(share, Math.max(0, remaining / limit));
    }
    return share;
  }

  resetSooner(by: number): void {
    for (const window of this.windows) window.resetAt -= by;
  }

  protected use(requests: number, tokens: number): void {
    for (const window of this.windows) window.remaining -= window.unit === 'tokens' ? tokens : requests;
  }
}

/** What a provider's rate-limit headers said for one key and model, less the calls made since. */
export class ReportedQuota extends Quota {
  private requests = 0;
  private tokens = 0;
  private lastHeard = 0;

  /** What nodes share of it. */
  get reported(): QuotaReading[] | undefined {
    return this.windows.length > 0 ? this.windows : undefined;
  }

  set reported(readings: QuotaReading[] | undefined) {
    this.windows = readings ?? [];
  }

  /** Returns a mark of this call's place among the others, for `hear`. */
  begin(tokens: number): [requests: number, tokens: number] {
    this.use(1, tokens);
    return [++this.requests, (this.tokens += tokens)];
  }

  hear(readings: QuotaReading[], [requests, tokens]: [number, number]): void {
    // The answer to an earlier call can come last, with figures that are out of date.
    if (readings.length === 0 || requests < this.lastHeard) return;
    this.lastHeard = requests;
    this.windows = readings;
    this.use(this.requests - requests, this.tokens - tokens);
  }
}

/** The limits in the configuration, counted here. A minute starts with its first call. */
export class ConfiguredQuota extends Quota {
  private readonly periods: { window: QuotaReading & { limit: number }; daily: boolean }[];

  constructor(limits: LimitSettings) {
    super();
    const all = [
      ['requests', limits.requestsPerMinute, false],
      ['requests', limits.requestsPerDay, true],
      ['tokens', limits.tokensPerMinute, false],
      ['tokens', limits.tokensPerDay, true],
    ] as const;
    this.periods = all.flatMap(([unit, limit, daily]) =>
      limit === undefined ? [] : [{ window: { unit, limit, remaining: limit, resetAt: 0 }, daily }],
    );
    this.windows = this.periods.map(({ window }) => window);
  }

  get limited(): boolean {
    return this.periods.length > 0;
  }

  override readings(now: number): QuotaReading[] {
    return this.periods.map(({ window, daily }) => (window.resetAt > now ? window : renewed(window, daily, now)));
  }

  /** A day still ends at the next midnight. */
  override resetSooner(by: number): void {
    const midnight = (dayOf(Date.now()) + 1) * DAY;
    for (const { window, daily } of this.periods)
      window.resetAt = daily ? Math.min(window.resetAt, midnight) : window.resetAt - by;
  }

  /** With `dailyOnly`, counts calls that were made earlier today. */
  count(requests: number, tokens: number, now: number, dailyOnly = false): void {
    for (const { window, daily } of this.periods) {
      if (dailyOnly && !daily) continue;
      if (window.resetAt <= now) Object.assign(window, renewed(window, daily, now));
      window.remaining = Math.min(window.limit, window.remaining - (window.unit === 'tokens' ? tokens : requests));
    }
  }
}

function renewed(window: QuotaReading & { limit: number }, daily: boolean, now: number): QuotaReading {
  return { ...window, remaining: window.limit, resetAt: daily ? (dayOf(now) + 1) * DAY : now + MINUTE };
}
