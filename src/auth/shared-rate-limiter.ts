import { Injectable } from '@nestjs/common';
import { MINUTE } from '../common/time-units.js';
import { Database } from '../database/database.js';
import { NOW } from '../database/postgres/driver.js';
import { defineWrite, WriteConflict } from '../database/write.js';
import type { Caller } from './caller.js';
import { tooManyRequests } from './rate-limiter.js';

const ENDED = 'rate_windows.ends_at <= :now';

const countRequest = defineWrite(
  'count_request',
  { caller: 'text', limit: 'integer' },
  {
    sql: `INSERT INTO rate_windows (caller, ends_at, requests) VALUES (:caller, :now + ${MINUTE}, 1)
      ON CONFLICT (caller) DO UPDATE SET
        requests = CASE WHEN ${ENDED} THEN 1 ELSE rate_windows.requests + 1 END,
        ends_at = CASE WHEN ${ENDED} THEN excluded.ends_at ELSE rate_windows.ends_at END
      WHERE ${ENDED} OR rate_windows.requests < :limit`,
    mustChange: true,
  },
);

const forgetEnded = defineWrite('forget_rate_windows', {}, { sql: `DELETE FROM rate_windows WHERE ${ENDED}` });

/** As `RateLimiter`, but in the database, so that a limit holds over all nodes. */
@Injectable()
export class SharedRateLimiter {
  /** Callers who are known to have reached a limit, so that a flood costs the database nothing. */
  private readonly spent = new Map<string, { limit: number; until: number }>();
  private tidiedAt = performance.now();

  constructor(private readonly database: Database) {}

  async count({ id, rateLimit }: Caller): Promise<void> {
    const limit = rateLimit?.requestsPerMinute;
    if (limit === undefined) return;
    const now = performance.now();
    const known = this.spent.get(id);
    if (known?.limit === limit && known.until > now) throw tooManyRequests(limit, known.until - now);
    if (now - this.tidiedAt > MINUTE) this.tidy(now);
    try {
      await this.database.commit([countRequest({ caller: id, limit })]);
    } catch (error) {
      if (!(error instanceof WriteConflict)) throw error;
      const sql = `SELECT ends_at - ${NOW} AS wait FROM rate_windows WHERE caller = $1 AND requests >= $2`;
      const [row] = await this.database.reader.query<{ wait: number }[]>(sql, [id, limit]);
      const wait = Math.max(1, row?.wait ?? 0);
      this.spent.set(id, { limit, until: now + wait });
      throw tooManyRequests(limit, wait);
    }
  }

  private tidy(now: number): void {
    this.tidiedAt = now;
    for (const [id, { until }] of this.spent) if (until <= now) this.spent.delete(id);
    // What this leaves goes the next time.
    this.database.commit([forgetEnded({})]).catch(() => undefined);
  }
}
