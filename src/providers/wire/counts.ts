/** Far beyond any model's context. Larger counts would overflow the totals that they are added to. */
const MOST_TOKENS = 1e9;

export function isCount(value: unknown): value is number {
  return typeof value === 'number' && Number.isInteger(value) && value >= 0 && value <= MOST_TOKENS;
}

/** A detail that is missing, or does not fit inside its total, counts as zero. */
export function within(detail: unknown, total = Infinity): number {
  return isCount(detail) && detail <= total ? detail : 0;
}

/** A model's limit, where its list gives a believable one. */
export function limitOf(value: unknown): number | undefined {
  return typeof value === 'number' && Number.isSafeInteger(value) && value > 0 ? value : undefined;
}
