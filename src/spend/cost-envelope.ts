import { toUsd } from '../common/money.js';
import type { TaskAccount } from './account.js';

export interface CostEnvelope {
  /** Null, like `actual`, where a price is unknown. */
  estimated: number | null;
  actual: number | null;
  currency: 'USD';
  /** `actual` rests on our own token count, because a provider never reported its own. */
  usage_estimated?: true;
}

/** A task's `cost_envelope`. */
export function costEnvelopeOf(
  account: Pick<TaskAccount, 'spent' | 'unpriced' | 'estimated'>,
  estimated: number | null,
): CostEnvelope {
  return {
    estimated,
    actual: account.unpriced ? null : toUsd(account.spent),
    currency: 'USD',
    usage_estimated: account.estimated || undefined,
  };
}
