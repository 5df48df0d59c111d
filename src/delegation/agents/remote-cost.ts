import { isJsonObject, type JsonObject } from '../../common/json.js';
import { fromUsd, type Money } from '../../common/money.js';
import { number } from '../../common/validation.js';
import type { Charged } from '../../spend/charges.js';
import type { RemoteCall } from './remote-calls.js';

/** A few figures near `MAX_USD` would overflow the totals. */
const believable = number(0, 100_000);

/** What an agent says that its task has cost in all. `unknown` means that it keeps count, but gave no usable figure. */
export type ReportedCost = { total: Money; estimated: boolean } | 'unknown';

/** Undefined if the metadata says nothing of cost. */
export function costIn(metadata: JsonObject | undefined): ReportedCost | undefined {
  const envelope = metadata?.cost_envelope;
  if (!isJsonObject(envelope)) return undefined;
  const { actual, currency = 'USD', usage_estimated } = envelope;
  if (!believable.test(actual) || currency !== 'USD') return 'unknown';
  return { total: fromUsd(actual as number), estimated: usage_estimated === true };
}

/** Stands in for a last figure that never came. The agent may have spent more since. */
export function costSoFar({ reported }: RemoteCall): ReportedCost | undefined {
  return reported === undefined ? undefined : { total: BigInt(reported), estimated: true };
}

/** What to charge for a turn. With no word of cost, the call is counted as one at an unknown price. */
export function billFor({ reserved, charged }: RemoteCall, cost: ReportedCost | undefined): Charged {
  const tokens = { inputTokens: 0, outputTokens: 0 };
  if (typeof cost === 'object') {
    const more = cost.total - BigInt(charged);
    return { ...tokens, cost: more > 0n ? more : 0n, estimated: cost.estimated };
  }
  if (cost === 'unknown' && reserved !== undefined) return { ...tokens, cost: BigInt(reserved), estimated: true };
  return { ...tokens, cost: null, estimated: false };
}
