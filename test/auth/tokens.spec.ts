import { describe, expect, test } from '@jest/globals';
import { SignJWT, UnsecuredJWT } from 'jose';
import { complete, resolveConfig, Skill } from '../../src/index.js';
import { Agent, say } from '../support/agent.js';
import { startSignalbox, startWithProvider } from '../support/signalbox.js';
import { eventually, gate } from '../support/waiting.js';
import { statesIn, textIn } from '../tasks/helpers.js';
import { newKey, startIssuer } from './issuer.js';

const statusWith = async (url, token) => (await new Agent(url, token).call('ListTasks')).status;

describe('a token', () => {
  test("makes its subject the owner of its tasks, apart from any key's", async () => {
    const issuer = await startIssuer();
    const { url, other } = await startWithProvider(undefined, { settings: issuer.settings() });
    expect(issuer.requests).toBe(0);
    const { id } = await new Agent(url, await issuer.token({ sub: 'other' })).send('hello');

    expect((await new Agent(url, await issuer.token({ sub: 'other', jti: 'later' })).get(id)).id).toBe(id);
    for (const stranger of [other, new Agent(url, await issuer.token())])
      await expect(stranger.get(id)).rejects.toThrow('-32001');
  });

  test('opens a stream once its keys are fetched, and that stream carries a failure to its end', async () => {
    const issuer = await startIssuer();
    const { url } = await startWithProvider(() => ({ chunks: ['so far'], end: 'reset' }), {
      settings: issuer.settings(),
    });
    const token = await issuer.token();
    const events = await (await new Agent(url, token).stream('SendStreamingMessage', say('hello'))).all();

    expect([textIn(events), statesIn(events)]).toEqual(['so far', ['submitted', 'working', 'failed']]);
    expect(await statusWith(url, token)).toBe(200);
  });

  test('is refused unless its issuer, audience, expiry, subject and signature all hold', async () => {
    const issuer = await startIssuer();
    const { url } = await startSignalbox({ settings: issuer.settings() });
    const asSecret = new TextEncoder().encode(JSON.stringify(issuer.key.jwk));
    const bad = [
      await issuer.token({ iss: `${issuer.url}/other` }),
      await issuer.token({ aud: 'something-else' }),
      await issuer.token({ exp: Date.now() / 1000 - 60 }),
      await issuer.token({ exp: undefined }),
      await issuer.token({ nbf: Date.now() / 1000 + 60 }),
      await issuer.token({ sub: undefined }),
      await issuer.token({}, await newKey('one')),
      await new SignJWT(issuer.claims()).setProtectedHeader({ alg: 'HS256', kid: 'one' }).sign(asSecret),
      new UnsecuredJWT(issuer.claims()).encode(),
      'a.b.c',
    ];
    expect(await Promise.all(bad.map((token) => statusWith(url, token)))).toEqual(bad.map(() => 401));
    expect(await statusWith(url, await issuer.token())).toBe(200);
  });

  test("follows the issuer's key rotation", async () => {
    const issuer = await startIssuer();
    const { url } = await startSignalbox({ settings: issuer.settings() });
    const old = issuer.key;
    expect(await statusWith(url, await issuer.token())).toBe(200);
    issuer.key = await newKey('two');
    expect(await statusWith(url, await issuer.token())).toBe(200);
    expect(await statusWith(url, await issuer.token({}, old))).toBe(401);
  });

  test('gets 503 while the issuer is down, which harms no key', async () => {
    const issuer = await startIssuer();
    issuer.status = 500;
    const { url, agent } = await startSignalbox({ settings: issuer.settings() });
    const token = await issuer.token();
    expect([await statusWith(url, token), (await agent.call('ListTasks')).status]).toEqual([503, 200]);
    issuer.status = 200;
    await eventually(async () => expect(await statusWith(url, token)).toBe(200));
  });

  test('takes its role and limits from the first rule that its claims match', async () => {
    const issuer = await startIssuer();
    const rules = [
      { claim: 'realm_access.roles', value: 'platform', role: 'admin', budget: { usd: 5 } },
      { claim: 'scope', value: 'llm' },
    ];
    const { url } = await startWithProvider(undefined, {
      settings: issuer.settings({ budget: { usd: 0 }, rules, requireRule: true }),
    });
    const as = async (claims) => new Agent(url, await issuer.token(claims));
    const [admin, agent] = [
      await as({ realm_access: { roles: ['x', 'platform'] } }),
      await as({ scope: 'openid llm', role: 'admin' }),
    ];

    expect([(await admin.fetch('/api/admin/keys')).status, (await agent.fetch('/api/admin/keys')).status]).toEqual([
      200, 403,
    ]);
    expect((await admin.send('hello')).status.state).toBe('TASK_STATE_COMPLETED');
    expect((await agent.send('hello')).status.state).toBe('TASK_STATE_REJECTED');
    expect((await (await as({ realm_access: { roles: 'not platform' } })).call('ListTasks')).status).toBe(403);
  });

  test('leaves its grants with a task that is run again after a restart', async () => {
    @Skill({ id: 'slow', name: 'Slow', description: 'Finishes on its second run', restartable: true })
    class Slow {
      async run(_request, task) {
        if (!task.resumed) await gate().opened;
        return complete({ budget: task.caller.budget.usd });
      }
    }
    const issuer = await startIssuer();
    const setup = { settings: issuer.settings({ budget: { usd: 7 } }), skills: [Slow] };
    const first = await startSignalbox(setup);
    const { id } = await new Agent(first.url, await issuer.token()).start('go', { skill: 'slow' });
    await first.close();
    const caller = new Agent((await startSignalbox({ ...setup, folder: first.folder })).url, await issuer.token());
    await eventually(async () => expect((await caller.get(id)).metadata).toEqual({ budget: 7 }));
  });
});

test('an issuer alone closes the server, and is declared on the cards', async () => {
  const issuer = await startIssuer();
  const env = { SIGNALBOX_API_KEY: undefined, SIGNALBOX_ADMIN_KEY: undefined };
  const { url } = await startSignalbox({ env, settings: { keys: [], ...issuer.settings() } });
  const card = async (query): Promise<any> => (await fetch(`${url}/.well-known/agent-card.json${query}`)).json();
  const openIdConnectUrl = `${issuer.url}/.well-known/openid-configuration`;

  expect(await statusWith(url, undefined)).toBe(401);
  expect((await card('')).securitySchemes['oidc-corp']).toEqual({ type: 'openIdConnect', openIdConnectUrl });
  expect((await card('?A2A-Version=1.0')).securitySchemes['oidc-corp']).toEqual({
    openIdConnectSecurityScheme: { openIdConnectUrl },
  });
});

test('an issuer must be reached over TLS, unless it is on loopback', () => {
  for (const issuer of ['http://login.example', 'http://localhost.example', 'http://127.0.0.1@login.example']) {
    expect(() => resolveConfig({ issuers: [{ id: 'a', issuer, audience: 'b' }] }, {})).toThrow(
      'issuers[0].issuer must be an https://',
    );
  }
});
