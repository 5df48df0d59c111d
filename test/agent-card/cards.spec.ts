import { readFileSync } from 'node:fs';
import { describe, expect, it } from '@jest/globals';
import { AgentCard } from '@a2a-js/sdk';
import { PublicAddress } from '../../src/agent-card/public-address.js';
import { reply, Skill } from '../../src/index.js';
import { Agent } from '../support/agent.js';
import { KEY, providerSettings, startProvider, startSignalbox, startWithProvider } from '../support/signalbox.js';

const { version } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8'));
const STANDARD = '/.well-known/agent-card.json';
const OMNIROUTE = '/.well-known/agent.json';
const V1 = { 'a2a-version': '1.0' };

const cardAt = async (url, headers = {}): Promise<any> => (await fetch(url, { headers })).json();
const interfacesAt = (url) =>
  ['1.0', '0.3'].flatMap((protocolVersion) => [
    { url, protocolBinding: 'JSONRPC', protocolVersion },
    { url: `${url}/rest`, protocolBinding: 'HTTP+JSON', protocolVersion },
  ]);

@Skill({ id: 'greet', name: 'Greet', description: 'Says hello' })
class GreetSkill {
  run() {
    return reply('Hello');
  }
}

describe('the agent cards', () => {
  it('are public, cached for an hour, and list every registered skill', async () => {
    const { url } = await startSignalbox({ skills: [GreetSkill] });
    for (const [path, vary] of [
      [STANDARD, 'A2A-Version'],
      [OMNIROUTE, null],
    ]) {
      const response = await fetch(url + path);
      expect([response.headers.get('cache-control'), response.headers.get('vary')]).toEqual([
        'public, max-age=3600',
        vary,
      ]);
      const card: any = await response.json();
      expect(card).toMatchObject({ version, url: `${url}/a2a` });
      expect(card.skills).toContainEqual(expect.objectContaining({ id: 'greet', tags: ['greet'] }));
    }
  });

  it("keep OmniRoute's shape in agent.json", async () => {
    const { url } = await startSignalbox();
    const [text, list] = [expect.any(String), expect.any(Array)];
    expect(await cardAt(url + OMNIROUTE)).toEqual({
      name: 'Signalbox',
      description: text,
      url: `${url}/a2a`,
      version,
      capabilities: { streaming: true, pushNotifications: false },
      skills: expect.arrayContaining([
        { id: 'smart-routing', name: text, description: text, tags: list, examples: list },
      ]),
      authentication: { schemes: ['api-key'], apiKeyHeader: 'Authorization' },
    });
  });

  it('are pure 1.0 when that is asked for, and otherwise 0.3 with the interfaces', async () => {
    const { url } = await startSignalbox();
    const supportedInterfaces = interfacesAt(`${url}/a2a`);
    const card = await cardAt(url + STANDARD, V1);
    expect(card).toMatchObject({
      supportedInterfaces,
      securitySchemes: { bearer: { httpAuthSecurityScheme: { scheme: 'Bearer' } } },
    });
    expect(AgentCard.fromJSON(card)).toMatchObject({
      ...card,
      securitySchemes: { bearer: { scheme: { $case: 'httpAuthSecurityScheme' } } },
    });
    expect(await cardAt(`${url}${STANDARD}?A2A-Version=1.0`)).toEqual({ ...card, signatures: expect.any(Array) });
    expect(await cardAt(url + STANDARD)).toMatchObject({
      protocolVersion: '0.3.0',
      preferredTransport: 'JSONRPC',
      supportedInterfaces,
      securitySchemes: { bearer: { type: 'http', scheme: 'bearer' } },
      security: [{ bearer: [] }],
    });
  });

  it('name PUBLIC_URL, whether or not a proxy strips its prefix', async () => {
    const { url } = await startSignalbox({ env: { PUBLIC_URL: 'https://agents.example/box/' } });
    const endpoint = 'https://agents.example/box/a2a';
    for (const base of [url, `${url}/box`]) {
      expect(await cardAt(base + STANDARD)).toMatchObject({
        url: endpoint,
        supportedInterfaces: interfacesAt(endpoint),
      });
      expect((await cardAt(base + OMNIROUTE)).url).toBe(endpoint);
      expect((await new Agent(base, KEY).result('ListTasks')).tasks).toEqual([]);
    }
  });

  it.each(['/api', '/api/admin', '/a2a', '/skills/mine', '/a2a/rest/inner'])(
    'refuse the ambiguous prefix %s',
    async (path) => {
      const env = { PUBLIC_URL: `https://agents.example${path}` };
      await expect(startSignalbox({ env })).rejects.toThrow(`The path ${path} of PUBLIC_URL is also how the route`);
    },
  );

  it('take a prefix that only begins like a route', async () => {
    const { url } = await startSignalbox({ env: { PUBLIC_URL: 'https://agents.example/api/agents' } });
    for (const base of [url, `${url}/api/agents`])
      expect((await new Agent(base, KEY).fetch('/api/a2a/tasks')).status).toBe(200);
  });

  it.each([
    ['::1', 'site.example', 'http://[::1]:7'],
    ['0.0.0.0', 'site.example:8', 'http://site.example:8'],
    ['0.0.0.0', 'site.example/"', 'http://localhost:7'],
  ])('on %s, asked for as %s, name %s', (host, asked, expected) => {
    const address = new PublicAddress({ host, port: 7 } as any, {} as any);
    address.listensOn({ address: () => ({ address: host, port: 7 }) } as any);
    expect(address.baseUrlFor(asked)).toBe(expected);
  });

  it('name GRPC_PUBLIC_ADDRESS for gRPC', async () => {
    const { url } = await startSignalbox({ env: { GRPC_PORT: '0', GRPC_PUBLIC_ADDRESS: 'grpc.example:443' } });
    expect((await cardAt(url + STANDARD)).additionalInterfaces).toContainEqual({
      transport: 'GRPC',
      url: 'grpc.example:443',
    });
  });

  it('count the providers, and name the free and the keyless', async () => {
    const provider = await startProvider();
    const providers = [
      providerSettings('paid', provider),
      providerSettings('trial', provider, { freeTier: true }),
      providerSettings('own', provider, { apiKeys: [] }),
    ];
    const { url } = await startSignalbox({ settings: { providers } });
    for (const path of [STANDARD, OMNIROUTE]) {
      expect((await cardAt(url + path)).description).toContain('3 providers. With a free tier: trial. Keyless: own.');
    }
  });

  it('claim only what works', async () => {
    const { url, agent, provider } = await startWithProvider();
    const { capabilities, defaultInputModes, skills } = await cardAt(url + STANDARD, V1);
    const completed = 'TASK_STATE_COMPLETED';
    for (const { id, examples } of skills) {
      for (const example of examples) expect((await agent.send(example, { skill: id })).status.state).toBe(completed);
    }
    const parts = { 'text/plain': { text: 'AAAA' }, 'application/json': { data: { value: 'AAAA' } } };
    for (const mediaType of defaultInputModes) {
      const task = await agent.send('', {}, { parts: [parts[mediaType] ?? { raw: 'AAAA', mediaType }] });
      expect([mediaType, task.status.state]).toEqual([mediaType, completed]);
      expect(JSON.stringify(provider.calls.at(-1)!.body)).toContain('AAAA');
    }
    expect(capabilities).toMatchObject({ streaming: true, pushNotifications: true, extendedAgentCard: true });
    const { id: taskId } = await agent.send('hello');
    expect((await agent.result('ListTaskPushNotificationConfigs', { taskId })).configs).toEqual([]);
    expect((await agent.result('GetExtendedAgentCard')).skills).toEqual(skills);
  });
});
