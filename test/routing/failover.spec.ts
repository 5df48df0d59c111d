import { describe, expect, it } from '@jest/globals';
import { SendMessageRequest } from '@a2a-js/sdk';
import { A2AService } from '@a2a-js/sdk/server/grpc';
import { post, toolCall } from '../mcp/helpers.js';
import { answerOf, say, statusTextOf } from '../support/agent.js';
import { grpcCaller } from '../support/doors.js';
import { KEY, PRICE, startSignalbox } from '../support/signalbox.js';
import { gate } from '../support/waiting.js';
import { MINUTE, movableClock, stateOf, textIn, times } from '../tasks/helpers.js';
import { answers, never, refuses, startRouter, traceOf } from './helpers.js';

const models = (...ids: string[]) => ids.map((id) => ({ id, price: PRICE }));

describe('failover', () => {
  it('serves the same request from the next provider, whatever the first does wrong', async () => {
    const pass = movableClock();
    const { send, a } = await startRouter({ a: answers, b: answers });
    const reasons = { 401: 'bad_key', 402: 'out_of_credit', 404: 'unknown_model', 429: 'rate_limited' };
    for (const [status, reason] of Object.entries({ ...reasons, 503: 'unavailable' })) {
      a.script = refuses(Number(status));
      const task = await send();
      expect([answerOf(task), traceOf(task)[1]]).toEqual(['fine', `fallback_needed a ${reason}`]);
      pass(20 * MINUTE);
    }
    await a.close();
    expect(traceOf(await send()).slice(1)).toEqual(['fallback_needed a unavailable', 'fallback_selected b']);
  });

  it("stops at the caller's own error, and otherwise at the attempt limit", async () => {
    const many = models('m', ...times(19, (index) => `m${index}`));
    const { agent, a } = await startRouter({ a: [refuses(400, { message: 'bad seed' }), { models: many }] });
    for (let sent = 1; sent <= 6; sent++) {
      expect(statusTextOf(await agent.send('hi'))).toMatch(/The provider refused the request.*bad seed/);
      expect(a.callCount).toBe(sent);
    }
    a.script = refuses(503);
    expect(statusTextOf(await agent.send('hi'))).toContain('No provider answered');
    expect(a.callCount).toBe(6 + 4);
  });

  it('goes only to a larger window after a prompt proves too long', async () => {
    const sized = (contextWindow: number) => ({ models: [{ id: 'm', price: PRICE, contextWindow }] });
    const { routesOf, b } = await startRouter({
      a: [refuses(400, { code: 'context_length_exceeded' }), sized(1000)],
      b: [answers, sized(1000)],
      c: [answers, sized(2000)],
    });
    expect([await routesOf(1), b.callCount]).toEqual([['c'], 0]);
  });

  it('rejects what a content filter refuses, without shopping it around', async () => {
    const { send, b } = await startRouter({ a: refuses(400, { code: 'content_filter' }), b: answers });
    expect([stateOf(await send()), b.callCount]).toEqual(['rejected', 0]);
  });

  it("says why there is no model when a provider's list cannot be had", async () => {
    const { agent, a } = await startRouter({ a: [answers, { models: [] }] }, { settings: { combos: [] } });
    await a.close();
    for (const model of ['auto', 'm'])
      expect(statusTextOf(await agent.send('hi', { model }))).toMatch(/^No model is available.*connection refused/);
  });

  it('closes the call on a cancel, and tries nobody else', async () => {
    const { agent, a, b } = await startRouter({ a: never, b: answers });
    const { id } = await agent.start('hi', { combo: 'all' });
    const [call] = await a.waitForCalls(1);
    const task = await agent.result('CancelTask', { id });
    await call!.closed;

    expect(traceOf(task)).toEqual(['primary_selected a', 'cancelled a']);
    expect([call!.aborted, b.callCount]).toEqual([true, 0]);
  });

  it('finishes a stream at shutdown, and sends nothing more to a provider that has left the file', async () => {
    const rest = gate();
    async function* chunks() {
      yield 'first ';
      await rest.opened;
      yield 'second';
    }
    const { agent, a, b, stop, folder, settings } = await startRouter(
      { a: () => ({ chunks: chunks() }), b: answers },
      { settings: { tasks: { shutdownGrace: '10s' } } },
    );
    const stream = await agent.stream('SendStreamingMessage', say('hi', { combo: 'all' }));
    await stream.until(({ result }) => result.artifactUpdate);
    const closed = stop();
    rest.open();
    expect(textIn(await stream.all())).toBe('first second');
    await closed;

    const next = await startSignalbox({ folder, settings: { providers: settings.providers.slice(1) } });
    await Promise.all(times(20, () => next.agent.send('hi')));
    expect([a.callCount, b.callCount]).toEqual([1, 20]);
  });
});

describe('the breaker', () => {
  const settings = { routing: { breaker: { failures: 3, pause: '30s' } } };
  const omniRoute = { messages: [{ role: 'user', content: 'hi' }], metadata: { combo: 'all' } };
  const v03 = () => say('', { combo: 'all' }, { kind: 'message', role: 'user', parts: [{ kind: 'text', text: 'hi' }] });

  it('opens for every entry point, and lets one probe through after the pause', async () => {
    const pass = movableClock();
    const { url, grpcPort, agent, send, routesOf, a, b } = await startRouter(
      { a: refuses(500), b: answers },
      { settings, env: { GRPC_PORT: '0' } },
    );
    const callGrpc = grpcCaller(grpcPort);
    const { path, requestSerialize } = A2AService.sendMessage;
    const rest = () => ({
      method: 'POST',
      body: JSON.stringify(say('hi', { combo: 'all' })),
      headers: { 'a2a-version': '1.0' },
    });
    const entryPoints = [
      () => send(),
      async () => (await agent.fetch('/a2a/rest/message:send', rest())).json(),
      async () => (await post(url, toolCall(1, 'smart-routing', { message: 'hi', combo: 'all' }))).json(),
      () =>
        callGrpc(path, requestSerialize(SendMessageRequest.fromJSON(say('hi', { combo: 'all' }))), {
          authorization: `Bearer ${KEY}`,
        }),
      async () =>
        (
          await agent.fetch('/api/a2a?method=task.create&message=hi&combo=all', {
            headers: { accept: 'text/event-stream' },
          })
        ).text(),
      () => agent.result('message/send', omniRoute),
      () => agent.result('message/send', v03()),
      async () => (await agent.stream('message/stream', omniRoute)).all(),
      async () => (await agent.stream('SendStreamingMessage', say('hi', { combo: 'all' }))).all(),
    ];
    for (let round = 0; round < 10; round++) for (const enter of entryPoints) await enter();
    expect([a.callCount, b.callCount]).toEqual([3, 90]);
    const health = await agent.send('status', { skill: 'health-report' });
    expect(health.metadata.degradedProviders).toMatchObject([{ provider: 'a', state: 'OPEN', failures: 3 }]);

    pass(31_000);
    const probe = gate();
    a.script = () => probe.opened.then(() => ({ text: 'back' }));
    const tasks = Promise.all(times(10, () => send()));
    await Promise.all([a.waitForCalls(4), b.waitForCalls(99)]);
    probe.open();
    await tasks;
    expect(a.callCount).toBe(4);
    expect(await routesOf(2)).toEqual(['a', 'a']);
  });

  it('opens again on a failed probe, and gives the turn back after a cancelled one', async () => {
    const pass = movableClock();
    const { agent, routesOf, a } = await startRouter({ a: refuses(500), b: answers }, { settings });
    await routesOf(3);
    pass(31_000);
    await routesOf(3);
    expect(a.callCount).toBe(4);

    pass(31_000);
    a.script = never;
    const { id } = await agent.start('hi', { combo: 'all' });
    await a.waitForCalls(5);
    await agent.result('CancelTask', { id });
    a.script = answers;
    expect(await routesOf(1)).toEqual(['a']);
  });
});

describe('several keys', () => {
  const keysOf = ({ calls }) => calls.map(({ apiKey }) => apiKey);

  it('take turns', async () => {
    const { routesOf, a } = await startRouter({ a: [answers, { apiKeys: ['k1', 'k2', 'k3'] }] });
    await routesOf(6);
    expect(keysOf(a)).toEqual(['k1', 'k2', 'k3', 'k1', 'k2', 'k3']);
  });

  it('are limited one key and one model at a time', async () => {
    const limited = refuses(429, {}, { 'retry-after': '60' });
    const script = ({ apiKey, model }) => (apiKey === 'k1' && model === 'm' ? limited() : { text: 'fine' });
    const { agent, routesOf, a } = await startRouter({
      a: [script, { apiKeys: ['k1', 'k2'], models: models('m', 'y') }],
    });
    expect(await routesOf(3)).toEqual(['a', 'a', 'a']);
    await agent.send('hi', { model: 'y' });
    await agent.send('hi', { model: 'y' });
    expect(keysOf(a)).toEqual(['k1', 'k2', 'k2', 'k2', 'k1', 'k2']);
    expect((await agent.send('status', { skill: 'health-report' })).metadata).toMatchObject({
      providers: [{ health: 'healthy', state: 'CLOSED' }],
      activeRateLimits: [{ key: 'a/m key 1' }],
    });
  });

  it('come back after a short limit, but stay parked when out of credit', async () => {
    const pass = movableClock();
    const broke = refuses(429, { code: 'insufficient_quota' });
    const busy = refuses(429, {}, { 'retry-after': '1' });
    const { agent, routesOf, a } = await startRouter({
      a: [({ apiKey }) => (apiKey === 'k1' ? broke() : busy()), { apiKeys: ['k1', 'k2'] }],
      b: answers,
    });
    expect(await routesOf(1)).toEqual(['b']);
    a.script = answers;
    pass(1000);
    expect(await routesOf(3)).toEqual(['a', 'a', 'a']);
    expect(keysOf(a)).toEqual(['k1', 'k2', 'k2', 'k2', 'k2']);
    expect(answerOf(await agent.send('status', { skill: 'health-report' }))).toMatch(/a key 1.*out of credit/i);
    expect(answerOf(await agent.send('quota', { skill: 'quota-management' }))).toMatch(/key 1 out of credit/i);

    a.script = broke;
    await routesOf(1);
    const { metadata } = await agent.send('quota', { skill: 'quota-management' });
    expect(metadata.quotas[0]).toMatchObject({ provider: 'a', blocked: { reason: 'out_of_credit' } });
  });

  it('leave the last attempt to another provider', async () => {
    const { routesOf, a } = await startRouter({
      a: [refuses(429), { apiKeys: times(6, (index) => `k${index}`) }],
      b: answers,
    });
    expect([await routesOf(1), a.callCount]).toEqual([['b'], 3]);
  });
});

describe('when every provider asks for a wait', () => {
  it('gives the shortest, and calls nobody until then', async () => {
    const pass = movableClock();
    const waits = (seconds: number) => refuses(429, {}, { 'retry-after': String(seconds) });
    const { agent, send, routesOf, a, b } = await startRouter({ a: waits(30), b: waits(5) });
    const first = await send();
    const second = await agent.post('message/send', { messages: [{ role: 'user', content: 'hi' }] });
    const { data } = ((await second.json()) as any).error;

    for (const wait of [first.metadata.retry_after_ms, data.retryAfterMs, +second.headers.get('retry-after')! * 1000]) {
      expect(wait).toBeGreaterThan(2000);
      expect(wait).toBeLessThanOrEqual(5000);
    }
    expect(data.metadata.policy_verdict.allowed).toBe(false);
    expect([a.callCount, b.callCount]).toEqual([1, 1]);

    pass(5000);
    b.script = answers;
    expect([await routesOf(1), a.callCount]).toEqual([['b'], 1]);
  });
});
