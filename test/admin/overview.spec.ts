import { describe, expect, it } from '@jest/globals';
import { Activity } from '../../src/admin/overview/activity.js';
import { Agent } from '../support/agent.js';
import { startSignalbox, startWithProvider } from '../support/signalbox.js';
import { eventually } from '../support/waiting.js';
import { adminOf } from './helpers.js';

/** Costs as many microdollars as the prompt says. */
const billing = ({ prompt }) =>
  prompt === 'fail'
    ? { error: { status: 400 } }
    : { text: 'ok', usage: { inputTokens: Number(prompt), outputTokens: 0 } };

describe('/api/admin/server', () => {
  it('says who is asking, and whether there are keys', async () => {
    const keyed = await startSignalbox({ env: { PUBLIC_URL: 'https://agents.example/box' } });
    expect(await adminOf(keyed.url)('GET', 'server')).toMatchObject({
      baseUrl: 'https://agents.example/box',
      caller: 'env:admin',
      keyless: false,
    });
    const local = await startSignalbox({
      settings: { keys: [] },
      env: { SIGNALBOX_API_KEY: undefined, SIGNALBOX_ADMIN_KEY: undefined },
    });
    expect(await adminOf(local.url)('GET', 'server')).toMatchObject({ caller: 'local:developer', keyless: true });
  });

  it("gives each skill's options as a schema, even while A2A is off", async () => {
    const admin = adminOf((await startSignalbox()).url);
    await admin('PATCH', 'settings', { a2aEnabled: false });
    const { skills } = await admin('GET', 'server/skills');
    expect(skills.find(({ id }) => id === 'smart-routing').options.properties.budget).toMatchObject({
      type: 'number',
      minimum: 0,
    });
  });

  it('counts each task in one step of the activity, and keeps half an hour of steps', async () => {
    const { url, app, agent } = await startWithProvider(billing);
    const report = () => adminOf(url)('GET', 'server/activity');
    await agent.send('fail');
    app.get(Activity).endStep();
    await agent.send('30');
    const message = { messageId: 'streamed', role: 'ROLE_USER', parts: [{ text: '12' }] };
    const call = { jsonrpc: '2.0', id: 1, method: 'SendStreamingMessage', params: { message } };
    await (await agent.fetch('/a2a', { method: 'POST', body: JSON.stringify(call) })).text();
    await eventually(async () => {
      app.get(Activity).endStep();
      const { steps, firstToken, failures } = await report();
      const total = (name) => steps.reduce((sum, step) => sum + step[name], 0);
      expect(['completed', 'failed', 'streams'].map(total)).toEqual([2, 1, 1]);
      expect(total('spend')).toBeCloseTo(0.000042, 12);
      expect(firstToken).toEqual({ count: 1, meanMs: steps.find(({ streams }) => streams === 1).firstTokenMs });
      expect(failures).toEqual([{ provider: 'a', model: 'm', outcome: expect.any(String), count: 1 }]);
    });
    for (let step = 0; step < 400; step++) app.get(Activity).endStep();
    const { steps, stepMs } = await report();
    expect(steps.length * stepMs).toBe(30 * 60_000);
    expect(steps.at(-1)).toMatchObject({ completed: 0, spend: 0, firstTokenMs: null });
  });
});

describe('what costs most', () => {
  it('lists the dearest tasks, or those that are asked for', async () => {
    const { url, agent } = await startWithProvider(billing);
    const [cheap, dear, middling] = [await agent.send('9'), await agent.send('1000'), await agent.send('20')];
    const admin = adminOf(url);
    expect((await admin('GET', 'usage/tasks?limit=2')).tasks).toEqual([
      { id: dear.id, owner: 'env:agent', cost: 0.001, calls: 1, unpricedCalls: 0, model: 'a/m' },
      expect.objectContaining({ id: middling.id }),
    ]);
    expect((await admin('GET', `usage/tasks?ids=${cheap.id},unknown`)).tasks).toMatchObject([
      { id: cheap.id, cost: 0.000009 },
    ]);
  });

  it('orders keys by the share of their budget that is spent, before paging', async () => {
    const { url } = await startWithProvider(billing);
    const admin = adminOf(url);
    for (const [id, usd] of [
      ['roomy', 100],
      ['tight', 1],
      ['gone', 0.5],
    ] as const) {
      const { secret } = await admin('POST', 'keys', { id, budget: { usd } });
      await new Agent(url, secret).send('1000');
    }
    await admin('DELETE', 'keys/gone');
    expect((await admin('GET', 'keys?order=budget&limit=2')).keys.map(({ id }) => id)).toEqual(['tight', 'roomy']);
  });
});
