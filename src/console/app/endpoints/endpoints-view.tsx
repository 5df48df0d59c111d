import { useMemo } from 'preact/hooks';
import { useSession } from '../api/session.js';
import { SELDOM, useQuery } from '../api/use-query.js';
import { useSkills } from '../api/use-skills.js';
import { Code, CopyButton } from '../components/code.js';
import { Ask } from '../components/dialog.js';
import { useAction } from '../components/form.js';
import { Card, Page } from '../components/layout.js';
import { Loaded, Notice } from '../components/states.js';
import { link, type ViewProps } from '../route.js';
import { snippetsFor } from './snippets.js';

export function EndpointsView({ route }: ViewProps) {
  const { server } = useSession();
  const skills = useSkills();
  const snippets = useMemo(() => snippetsFor(server), [server]);
  const [client, snippet] = Object.entries(snippets).find(([name]) => name === (route.params.client ?? 'curl')) ?? [];
  return (
    <Page title="Endpoints" note="How agents find and call this server.">
      <Switch />
      <Card title="Connect a client" note={!server.keyless && 'Set SIGNALBOX_API_KEY to the client’s own key.'}>
        <nav class="tabs" aria-label="Clients">
          {Object.keys(snippets).map((name) => (
            <a key={name} href={link('endpoints', { client: name })} aria-current={name === client}>
              {name}
            </a>
          ))}
        </nav>
        {snippet && <Code>{snippet}</Code>}
      </Card>
      <div class="columns two top">
        <Card title="Addresses">
          <div class="rows">
            <Path name="A2A over JSON-RPC" path="a2a" />
            <Path name="A2A over HTTP+JSON" path="a2a/rest" />
            {server.grpcAddress && <Address name="A2A over gRPC" address={server.grpcAddress} />}
            <Path name="MCP" path="mcp" />
            <Path name="Agent card" path=".well-known/agent-card.json" opens />
            <Path name="OmniRoute’s card" path=".well-known/agent.json" opens />
            <Path name="API reference" path="docs" opens />
            <Path name="OpenAPI document" path="openapi.json" opens />
          </div>
        </Card>
        <Card title="A card for each skill">
          <Loaded query={skills}>
            {(page) => (
              <div class="rows">
                {page.skills.map(({ id, name }) => (
                  <Path key={id} name={name} path={`skills/${id}/.well-known/agent-card.json`} opens />
                ))}
              </div>
            )}
          </Loaded>
        </Card>
      </div>
    </Page>
  );
}

function Path({ name, path, opens }: { name: string; path: string; opens?: boolean }) {
  const { baseUrl } = useSession().server;
  return <Address name={name} address={`${baseUrl}/${path}`} href={opens ? `../${path}` : undefined} />;
}

function Address({ name, address, href }: { name: string; address: string; href?: string }) {
  return (
    <div class="spread">
      <span class="clip">
        {href ? (
          <a href={href} target="_blank" rel="noreferrer">
            {name}
          </a>
        ) : (
          name
        )}
        <small class="mono">{address}</small>
      </span>
      <CopyButton text={() => address} />
    </div>
  );
}

function Switch() {
  const { api } = useSession();
  const settings = useQuery<{ a2aEnabled: boolean }>('api/admin/settings', SELDOM);
  const { error, run } = useAction();
  const set = (a2aEnabled: boolean) => api.send('PATCH', 'api/admin/settings', { a2aEnabled }).then(settings.reload);
  return (
    <div class="card">
      <Loaded query={settings}>
        {({ a2aEnabled }) => (
          <div class="spread">
            <div role="status">
              <h2 class={a2aEnabled ? 'dot good' : 'dot bad'}>A2A is {a2aEnabled ? 'on' : 'off'}</h2>
              <p class="muted">{a2aEnabled ? 'Agents can send and read tasks.' : 'Every A2A and MCP call gets 503.'}</p>
            </div>
            {a2aEnabled ? (
              <Ask label="Switch off" title="Switch A2A off?" submit="Switch off" danger onSubmit={() => set(false)}>
                <p>
                  Every node answers A2A and MCP calls with 503 until you switch it on. The console goes on working.
                </p>
              </Ask>
            ) : (
              <button type="button" class="primary" onClick={() => run(() => set(true))}>
                Switch on
              </button>
            )}
          </div>
        )}
      </Loaded>
      {error && <Notice>{error}</Notice>}
    </div>
  );
}
