export const DAY_MS = 86_400_000;

const dollars = (digits: Intl.NumberFormatOptions) =>
  new Intl.NumberFormat('en-US', { style: 'currency', currency: 'USD', ...digits });
const CENTS = dollars({});
const FRACTIONS = dollars({ minimumSignificantDigits: 2, maximumSignificantDigits: 3 });
const COUNT = new Intl.NumberFormat('en-US');
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium', hourCycle: 'h23' });
const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium' });

/** Small amounts keep three significant digits, so that only nothing shows as zero. */
export function usd(amount: number | null): string {
  if (amount === null) return 'Unknown';
  return (amount === 0 || amount >= 0.995 ? CENTS : FRACTIONS).format(amount);
}

export function count(amount: number): string {
  return COUNT.format(amount);
}

export function counted(amount: number, noun: string): string {
  return `${count(amount)} ${noun}${amount === 1 ? '' : 's'}`;
}

export function percent(share: number): string {
  if (share > 0 && share < 0.01) return '<1%';
  return `${share < 1 ? Math.min(99, Math.round(share * 100)) : Math.round(share * 100)}%`;
}

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.max(0, Math.round(ms))} ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(1)} s`;
  if (ms < 3_600_000) return `${Math.round(ms / 60_000)} min`;
  return ms < 2 * DAY_MS ? `${Math.round(ms / 3_600_000)} h` : `${Math.round(ms / DAY_MS)} days`;
}

export function until(at: string): string {
  return duration(Date.parse(at) - Date.now());
}

/** In local time, with the date unless it is today. */
export function moment(at: string | number): string {
  const time = new Date(at);
  const day = DATE.format(time);
  return day === DATE.format() ? CLOCK.format(time) : `${day}, ${CLOCK.format(time)}`;
}

/** A UTC date, as the usage report takes it. */
export function utcDay(at: number): string {
  return new Date(at).toISOString().slice(0, 10);
}

export function daysAgo(days: number): string {
  return utcDay(Date.now() - days * DAY_MS);
}

/** `circuit_breaker_open` as `Circuit breaker open`. */
export function words(name: string): string {
  return name.charAt(0).toUpperCase() + name.slice(1).replace(/[-_]/g, ' ').toLowerCase();
}

/** `{ budget: 1, model: 'a' }` as `budget: 1, model: "a"`. */
export function pairs(fields: object): string {
  return Object.entries(fields)
    .map(([name, value]) => `${name}: ${JSON.stringify(value)}`)
    .join(', ');
}
