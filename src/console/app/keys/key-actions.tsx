import { useSession } from '../api/session.js';
import type { Key } from '../api/types.js';
import { Ask } from '../components/dialog.js';
import { Field } from '../components/field.js';
import type { Values } from '../components/form.js';
import { Notice } from '../components/states.js';

type Issued = Key & { secret: string };

function Limits({ of: key }: { of?: Key }) {
  return (
    <div class="pair">
      <Field label="Budget in USD" name="usd" type="number" initial={key?.budget?.usd} placeholder="No limit" />
      <Field
        label="Period"
        name="per"
        choices={[
          ['month', 'A month'],
          ['day', 'A day'],
        ]}
        initial={key?.budget?.per}
      />
      <Field
        label="Requests a minute"
        name="requestsPerMinute"
        type="number"
        initial={key?.rateLimit?.requestsPerMinute}
        placeholder="No limit"
      />
      <Field
        label="Tasks at once"
        name="concurrency"
        type="number"
        initial={key?.rateLimit?.concurrency}
        placeholder="No limit"
      />
    </div>
  );
}

function limitsIn({ usd, per, requestsPerMinute, concurrency }: Values): object {
  return {
    budget: usd === undefined ? null : { usd, per },
    rateLimit: (requestsPerMinute ?? concurrency) === undefined ? null : { requestsPerMinute, concurrency },
  };
}

export function IssueKey({ onIssued }: { onIssued: () => void }) {
  const { api, server, reveal } = useSession();
  const issue = async (values: Values) => {
    reveal(await api.send<Issued>('POST', 'api/admin/keys', { id: values.id, role: values.role, ...limitsIn(values) }));
    onIssued();
  };
  return (
    <Ask primary label="Issue key" title="Issue a key" submit="Issue" onSubmit={issue}>
      {server.keyless && (
        <Notice tone="warn">
          The first key ends keyless access for good, so it is an admin key. The console signs in with it.
        </Notice>
      )}
      <div class="pair">
        <Field label="Id" name="id" required placeholder="team-a" />
        <Field label="Role" name="role" choices={server.keyless ? ['admin'] : ['agent', 'admin']} />
      </div>
      <Limits />
    </Ask>
  );
}

export function KeyActions({ of: key, onChange }: { of: Key; onChange: () => void }) {
  const { api, server, reveal } = useSession();
  if (key.revokedAt) return null;
  if (key.source !== 'api')
    return <span class="muted">Set in the {key.source === 'env' ? 'environment' : 'configuration file'}</span>;
  const path = `api/admin/keys/${encodeURIComponent(key.id)}`;
  return (
    <div class="actions">
      <Ask
        label="Limits"
        title={`Limits of ${key.id}`}
        submit="Save"
        onSubmit={(values) => api.send('PATCH', path, limitsIn(values)).then(onChange)}
      >
        <Limits of={key} />
      </Ask>
      <Ask
        label="Rotate"
        title={`Rotate ${key.id}?`}
        submit="Rotate"
        danger
        onSubmit={() => api.send<Issued>('POST', `${path}/rotate`).then(reveal)}
      >
        <p>Its present secret and open streams stop working at once. Its tasks and spend stay its own.</p>
      </Ask>
      <Ask
        label="Revoke"
        title={`Revoke ${key.id}?`}
        submit="Revoke"
        danger
        onSubmit={() => api.send('DELETE', path).then(onChange)}
      >
        <p>Its running tasks are cancelled, and its id can never be used again.</p>
        {key.caller === server.caller && <Notice tone="warn">You are signed in with this key.</Notice>}
      </Ask>
    </div>
  );
}
