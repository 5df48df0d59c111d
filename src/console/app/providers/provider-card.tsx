import type { Activity, Provider } from '../api/types.js';
import { Card, Facts } from '../components/layout.js';
import { Gauge, shareOf } from '../components/meter.js';
import { Badge, Notice } from '../components/states.js';
import { count, counted, duration, until, words } from '../format.js';
import { conditionOf, troubleOf } from './condition.js';
import { Controls } from './controls.js';

/** A provider with many keys and models has a window and a pause for each pair. */
const SHOWN = 4;

interface ProviderTest {
  keys: { number: number; ok: boolean; latencyMs: number; models?: number; error?: string }[];
}

function findings({ keys }: ProviderTest) {
  return keys.map(({ number, ok, latencyMs, models = 0, error = '' }) => ({
    ok,
    text:
      (keys.length > 1 ? `Key ${number}: ` : '') +
      (ok ? `Listed ${counted(models, 'model')} in ${duration(latencyMs)}` : error),
  }));
}

function scopeOf({ key, model }: { key: number | null; model: string | null }): string {
  return [model, key && `key ${key}`].filter(Boolean).join(', ') || 'all models';
}

export function ProviderCard({
  provider,
  failures,
  onChange,
}: {
  provider: Provider;
  failures: Activity['failures'];
  onChange: () => void;
}) {
  const { id, kind, baseUrl, targets, health, quota } = provider;
  const pauses = [...health.cooldowns, ...health.lockouts];
  const windows = quota.windows
    .map((window) => ({
      ...window,
      used: window.limit === null ? undefined : shareOf(window.limit - window.remaining, window.limit),
    }))
    .sort((a, b) => (b.used ?? 0) - (a.used ?? 0));
  const hidden = Math.max(0, pauses.length - SHOWN) + Math.max(0, windows.length - SHOWN);
  return (
    <Card
      title={id}
      note={`${kind} · ${counted(targets.length, 'model')} · ${baseUrl}`}
      actions={<Badge state={conditionOf(provider)} />}
    >
      <Facts
        facts={{
          Breaker: words(health.state),
          Calls: count(health.calls),
          Failed: count(health.failedCalls),
          Median: health.latency ? duration(health.latency.p50) : '–',
          p95: health.latency ? duration(health.latency.p95) : '–',
        }}
      />
      {health.state === 'OPEN' && <Notice tone="warn">{troubleOf(provider)}</Notice>}
      {pauses.slice(0, SHOWN).map((pause, index) => (
        <Notice key={index} tone="warn">
          {words(pause.reason)} on {scopeOf(pause)}, for another {duration(pause.retryAfterMs)}
        </Notice>
      ))}
      {windows.slice(0, SHOWN).map(({ used, unit, limit, remaining, resetAt, ...scope }, index) => {
        const left = `${count(remaining)}${limit === null ? '' : ` of ${count(limit)}`} ${unit} left${resetAt ? `, resets in ${until(resetAt)}` : ''}`;
        const label = `Quota used on ${scopeOf(scope)}`;
        return used === undefined ? (
          <small key={index}>
            {left} on {scopeOf(scope)}
          </small>
        ) : (
          <Gauge key={index} share={used} label={label}>
            {left}
          </Gauge>
        );
      })}
      {windows.length === 0 && <small>No quota is configured or reported.</small>}
      {hidden > 0 && <small>{count(hidden)} more quotas and cooldowns are left out.</small>}
      {failures.length > 0 && (
        <small>
          Failed calls:{' '}
          {failures
            .slice(0, SHOWN)
            .map((failure) => `${count(failure.count)} × ${words(failure.outcome).toLowerCase()} on ${failure.model}`)
            .join(', ')}
        </small>
      )}
      <Controls
        kind="provider"
        entry={provider}
        findings={(reply) => findings(reply as ProviderTest)}
        onChange={onChange}
      />
    </Card>
  );
}
