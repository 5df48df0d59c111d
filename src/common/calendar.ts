import { DAY } from './time-units.js';

/** Whole UTC days since 1970. */
export function dayOf(time: number): number {
  return Math.floor(time / DAY);
}

/** The first day of the UTC month that holds `day`, or of a month after it. */
export function firstDayOfMonth(day: number, monthsLater = 0): number {
  const date = new Date(day * DAY);
  return Date.UTC(date.getUTCFullYear(), date.getUTCMonth() + monthsLater) / DAY;
}
