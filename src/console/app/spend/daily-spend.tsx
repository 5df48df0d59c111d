import { type Params, withQuery } from '../api/client.js';
import type { Usage } from '../api/types.js';
import { Chart } from '../components/chart.js';
import { Empty } from '../components/states.js';
import { DAY_MS, usd, utcDay } from '../format.js';

/** As many as one page of the report holds. */
const MOST_DAYS = 500;

export function usageByDay(filter: Params): string {
  return withQuery('api/admin/usage', { ...filter, by: 'day', limit: MOST_DAYS });
}

export function DailySpend({ usage: { usage, sum }, from, to }: { usage: Usage; from: string; to: string }) {
  if (usage.length === 0) return <Empty title="Nothing was spent on these days" />;
  const end = Math.min(Date.parse(to), Date.now());
  const length = Math.min(MOST_DAYS, Math.floor((end - Date.parse(from)) / DAY_MS) + 1);
  const days = Array.from({ length }, (_, index) => utcDay(end - (length - 1 - index) * DAY_MS));
  const costs = new Map(usage.map(({ day, cost }) => [day, cost]));
  return (
    <Chart
      bars
      times={days}
      stepMs={DAY_MS}
      format={usd}
      summary={`${usd(sum.cost)} from ${from} to ${to}`}
      series={[{ name: 'Spend', tone: 'busy', values: days.map((day) => costs.get(day) ?? 0) }]}
    />
  );
}
