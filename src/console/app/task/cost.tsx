import { Facts } from '../components/layout.js';
import { Bar } from '../components/meter.js';
import { Empty } from '../components/states.js';
import { count, usd } from '../format.js';
import type { TaskLog } from './task-log.js';

export function Cost({ log: { result, open } }: { log: TaskLog }) {
  const { cost_envelope: envelope, usage } = result;
  if (!envelope) return <Empty title={open ? 'Shown once a routed call has ended' : 'No cost was reported'} />;
  const { estimated, actual } = envelope;
  const most = Math.max(estimated ?? 0, actual ?? 0) || 1;
  const over = estimated && actual && actual > estimated ? actual / estimated : undefined;
  return (
    <div class="stack">
      <div class="gauge">
        <div class="spread">
          <span>Estimated</span>
          <span>{usd(estimated)}</span>
        </div>
        <Bar share={(estimated ?? 0) / most} tone="quiet" />
      </div>
      <div class="gauge">
        <div class="spread">
          <span>Actual</span>
          <strong>{usd(actual)}</strong>
        </div>
        <Bar share={(actual ?? 0) / most} tone={over ? 'warn' : 'busy'} />
        {over && <small>{over.toFixed(1)} times the estimate</small>}
      </div>
      {usage && (
        <Facts facts={{ 'Input tokens': count(usage.input_tokens), 'Output tokens': count(usage.output_tokens) }} />
      )}
      {envelope.usage_estimated && <small>A provider never reported its token counts, so they are estimated.</small>}
    </div>
  );
}
