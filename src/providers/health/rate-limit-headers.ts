import { DAY, MILLISECONDS, MINUTE } from '../../common/time-units.js';
import type { ResponseHeaders } from '../adapter.js';
import { firstHeader } from '../retry-after.js';
import type { QuotaReading, QuotaUnit } from './quota.js';

const DEFAULT_RESET = MINUTE;
const LONGEST_RESET = DAY;

function family(unit: QuotaUnit, name: (field: string) => string) {
  return { unit, limit: name('limit'), remaining: name('remaining'), reset: name('reset') };
}

const FAMILIES = [
  family('requests', (field) => `x-ratelimit-${field}-requests`),
  family('tokens', (field) => `x-ratelimit-${field}-tokens`),
  family('requests', (field) => `anthropic-ratelimit-requests-${field}`),
  family('tokens', (field) => `anthropic-ratelimit-tokens-${field}`),
  family('tokens', (field) => `anthropic-ratelimit-input-tokens-${field}`),
];

export function readRateLimits(headers: ResponseHeaders, now: number): QuotaReading[] {
  const readings: QuotaReading[] = [];
  for (const { unit, limit, remaining, reset } of FAMILIES) {
    const left = headers[remaining] === undefined ? undefined : count(firstHeader(headers, remaining));
    if (left === undefined) continue;
    const resetAt = now + Math.min(resetIn(firstHeader(headers, reset), now), LONGEST_RESET);
    readings.push({ unit, limit: count(firstHeader(headers, limit)), remaining: left, resetAt });
  }
  return readings;
}

/** Azure sends -1 for a figure that it does not know. */
function count(header: string): number | undefined {
  return /^\d{1,15}$/.test(header) ? Number(header) : undefined;
}

/** Reads bare seconds, a duration such as `2m59.56s`, or a time. */
function resetIn(header: string, now: number): number {
  if (/^\d+(\.\d+)?$/.test(header)) return Number(header) * 1000;
  if (/^(\d+(\.\d+)?(h|ms|m|s)){1,4}$/.test(header)) {
    const terms = [...header.matchAll(/([\d.]+)(\D+)/g)];
    return terms.reduce(
      (sum, [, amount, unit]) => sum + Number(amount) * MILLISECONDS[unit as keyof typeof MILLISECONDS],
      0,
    );
  }
  const time = /^\d{4}-/.test(header) ? Date.parse(header) : NaN;
  return Number.isNaN(time) ? DEFAULT_RESET : time - now;
}
