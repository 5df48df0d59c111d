import type { Key } from '../api/types.js';
import { Gauge, shareOf } from '../components/meter.js';
import { until, usd } from '../format.js';

/** Money held for running calls is shown apart from what is spent, since most of it comes back. */
export function BudgetGauge({ of: key, named }: { of: Key; named?: boolean }) {
  const { budget, spend } = key;
  if (!budget || !spend) return <span class="muted">No budget</span>;
  const amounts = `${usd(spend.spent)} of ${usd(budget.usd)} a ${budget.per}`;
  return (
    <Gauge share={shareOf(spend.spent, budget.usd)} label={named ? key.id : amounts}>
      {named ? amounts : `Resets in ${until(spend.resetsAt)}`}
      {spend.reserved > 0 && ` · ${usd(spend.reserved)} held`}
    </Gauge>
  );
}
