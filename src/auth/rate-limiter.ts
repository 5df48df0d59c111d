import { RequestError } from '../common/errors.js';
import { MINUTE } from '../common/time-units.js';
import type { Caller } from './caller.js';

export function tooManyRequests(limit: number, wait: number): RequestError {
  return new RequestError('rate_limited', `Too many requests: the limit is ${limit} a minute`, {
    retryAfterMs: Math.ceil(wait),
  });
}

/** Counts each caller's requests in a minute that starts with its first. */
export class RateLimiter {
  /** Oldest first, so the ended ones are found at the front. */
  private readonly minutes = new Map<string, { endsAt: number; requests: number }>();

  count({ id, rateLimit }: Caller, now: number): void {
    const limit = rateLimit?.requestsPerMinute;
    if (limit === undefined) return;
    let minute = this.minutes.get(id);
    if (!minute || minute.endsAt <= now) {
      this.forgetEnded(now);
      this.minutes.set(id, (minute = { endsAt: now + MINUTE, requests: 0 }));
    }
    if (++minute.requests > limit) throw tooManyRequests(limit, minute.endsAt - now);
  }

  private forgetEnded(now: number): void {
    for (const [id, { endsAt }] of this.minutes) {
      if (endsAt > now) return;
      this.minutes.delete(id);
    }
  }
}
