import type { Activity } from '../api/types.js';
import { Chart } from '../components/chart.js';
import { Card } from '../components/layout.js';
import { Empty } from '../components/states.js';
import { count, duration, usd } from '../format.js';

type Step = Activity['steps'][number];

const MOST_BARS = 60;

const sumOf = (steps: Step[], amountOf: (step: Step) => number) => steps.reduce((sum, step) => sum + amountOf(step), 0);

/** Joins every `size` steps into one, counting back from the latest. */
function joined(steps: Step[], size: number): Step[] {
  return steps.flatMap(({ at }, index) => {
    if (index + 1 < size || (steps.length - 1 - index) % size !== 0) return [];
    const run = steps.slice(index + 1 - size, index + 1);
    const streams = sumOf(run, (step) => step.streams);
    return {
      at,
      streams,
      completed: sumOf(run, (step) => step.completed),
      failed: sumOf(run, (step) => step.failed),
      spend: sumOf(run, (step) => step.spend),
      firstTokenMs: streams === 0 ? null : sumOf(run, (step) => (step.firstTokenMs ?? 0) * step.streams) / streams,
    };
  });
}

export function ActivityCharts({ activity }: { activity: Activity }) {
  const size = Math.ceil(activity.steps.length / MOST_BARS) || 1;
  const [steps, stepMs] = [joined(activity.steps, size), activity.stepMs * size];
  const axis = { times: steps.map(({ at }) => at), stepMs };
  const each = `each ${stepMs / 1000} s, this node`;
  const total = (amountOf: (step: Step) => number) => sumOf(steps, amountOf);
  const [completed, failed, spend] = [
    total((step) => step.completed),
    total((step) => step.failed),
    total((step) => step.spend),
  ];
  const waits = steps.flatMap(({ firstTokenMs }) => firstTokenMs ?? []);
  const period = `in the last ${duration(steps.length * stepMs)}`;
  return (
    <div class="columns three">
      <Card title="Tasks and errors" note={`Completed or failed ${each}`}>
        {completed + failed === 0 ? (
          <Empty title="No task has ended lately" />
        ) : (
          <Chart
            key={size}
            {...axis}
            bars
            whole
            format={count}
            summary={`${completed} completed and ${failed} failed ${period}`}
            series={[
              { name: 'Total', tone: 'good', values: steps.map((step) => step.completed + step.failed) },
              { name: 'Failed', tone: 'bad', values: steps.map((step) => step.failed) },
            ]}
          />
        )}
      </Card>
      <Card title="Time to first token" note={`Mean of ${each}`}>
        {waits.length === 0 ? (
          <Empty title="No streamed call lately" />
        ) : (
          <Chart
            key={size}
            {...axis}
            format={duration}
            summary={`From ${duration(Math.min(...waits))} to ${duration(Math.max(...waits))} ${period}`}
            series={[{ name: 'Mean', tone: 'busy', values: steps.map((step) => step.firstTokenMs) }]}
          />
        )}
      </Card>
      <Card title="Spend now" note={`Billed ${each}`}>
        {spend === 0 ? (
          <Empty title="Nothing spent lately" />
        ) : (
          <Chart
            key={size}
            {...axis}
            bars
            format={usd}
            summary={`${usd(spend)} ${period}`}
            series={[{ name: 'Spend', tone: 'busy', values: steps.map((step) => step.spend) }]}
          />
        )}
      </Card>
    </div>
  );
}
