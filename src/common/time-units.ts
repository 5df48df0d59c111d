export const MINUTE = 60_000;
export const DAY = 24 * 60 * MINUTE;

/** By the letters that follow a number, as in `90s`. */
export const MILLISECONDS = { ms: 1, s: 1000, m: MINUTE, h: 60 * MINUTE, d: DAY };
