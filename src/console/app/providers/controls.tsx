import { useState } from 'preact/hooks';
import { useSession } from '../api/session.js';
import type { RoutingEntry } from '../api/types.js';
import { Ask } from '../components/dialog.js';
import { useAction } from '../components/form.js';
import { Notice } from '../components/states.js';

interface Finding {
  ok: boolean;
  text: string;
}

interface ControlsProps {
  kind: 'provider' | 'combo';
  entry: RoutingEntry;
  /** Reads the reply of its test. */
  findings: (reply: unknown) => Finding[];
  onChange: () => void;
}

export function Controls({ kind, entry: { id, source, disabled }, findings, onChange }: ControlsProps) {
  const { api } = useSession();
  const { busy, error, run } = useAction();
  const [found, setFound] = useState<Finding[]>([]);
  const path = `api/admin/${kind}s/${encodeURIComponent(id)}`;
  const change = async (method: string, suffix = '', body?: object) => {
    await api.send(method, path + suffix, body);
    setFound([]);
    onChange();
  };
  const test = async () => setFound(findings(await api.send('POST', `${path}/test`)));
  return (
    <div class="stack controls">
      {error && <Notice>{error}</Notice>}
      {found.map(({ ok, text }, index) => (
        <Notice key={index} tone={ok ? 'good' : 'bad'}>
          {text}
        </Notice>
      ))}
      <div class="actions">
        <button type="button" aria-disabled={busy} onClick={() => run(test)}>
          Test
        </button>
        {kind === 'provider' && (
          <Ask label="Reset" title={`Reset ${id}?`} submit="Reset" onSubmit={() => change('POST', '/reset')}>
            <p>Its breaker closes and its cooldowns and lockouts lift, so calls reach it again at once.</p>
          </Ask>
        )}
        {disabled ? (
          <button type="button" onClick={() => run(() => change('PATCH', '', { disabled: false }))}>
            Enable
          </button>
        ) : (
          <Ask
            label="Disable"
            title={`Disable ${id}?`}
            submit="Disable"
            danger
            onSubmit={() => change('PATCH', '', { disabled: true })}
          >
            <p>New calls cannot use this {kind} until you enable it. Calls under way finish.</p>
          </Ask>
        )}
        {source === 'api' && (
          <Ask label="Remove" title={`Remove ${id}?`} submit="Remove" danger onSubmit={() => change('DELETE')}>
            <p>The settings of this {kind} are deleted for good.</p>
          </Ask>
        )}
      </div>
    </div>
  );
}
