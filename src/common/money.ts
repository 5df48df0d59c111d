import { number } from './validation.js';

/** Whole picodollars (10⁻¹² USD), in which a token costs a whole number at any price with up to six decimals. */
export type Money = bigint;

/** The most that a 64-bit column of picodollars holds, rounded down. */
export const MAX_USD = 9_000_000;

export const usdBudget = number(0, MAX_USD);

export function fromUsd(usd: number): Money {
  return BigInt(Math.round(usd * 1e12));
}

export function toUsd(money: Money): number {
  return Number(money) / 1e12;
}

/** Exact, so a small cost never reads as zero. */
export function formatUsd(money: Money): string {
  const digits = money.toString().padStart(13, '0');
  return `$${digits.slice(0, -12)}.${digits.slice(-12)}`.replace(/\.?0*$/, '');
}
