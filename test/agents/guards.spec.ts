import { json } from 'node:stream/consumers';
import { describe, expect, it } from '@jest/globals';
import { resolveConfig } from '../../src/index.js';
import { answerOf, say, statusTextOf } from '../support/agent.js';
import { listen } from '../support/loopback.js';
import { spawnSignalbox } from '../support/process.js';
import { startSignalbox } from '../support/signalbox.js';
import { eventually } from '../support/waiting.js';
import { startCollector } from '../telemetry/helpers.js';
import { chargesIn, forever, startWithAgent } from './helpers.js';
import { Parent } from './parent-skill.js';
import { startAgent } from './sdk-agent.js';

async function bystander() {
  const requests: unknown[] = [];
  const { url } = await listen((request, response) => {
    requests.push(request.url);
    response.end();
  });
  return { url, requests };
}

/** Serves a sound card, and leaves the calls to the test. */
async function startWithRawAgent(onCall, more = {}) {
  const { url } = await listen((request, response) => {
    const supportedInterfaces = [{ url: `${url}/rpc`, protocolBinding: 'JSONRPC', protocolVersion: '1.0' }];
    if (request.method === 'GET') response.end(JSON.stringify({ supportedInterfaces }));
    else onCall(request, response);
  });
  return startSignalbox({ settings: { agents: [{ id: 'remote', url }], defaultSkill: 'remote', ...more } });
}

describe('configured agents', () => {
  it('are on the card without their address or key, and are not called before they are used', async () => {
    const { agent, remote } = await startWithAgent(forever, {}, { description: 'Finds papers' });
    const card = await (await agent.fetch('/.well-known/agent-card.json')).text();
    expect(JSON.parse(card).skills).toContainEqual(
      expect.objectContaining({ id: 'remote', description: 'Finds papers' }),
    );
    for (const hidden of [remote.url, remote.entry.apiKey]) expect(card).not.toContain(hidden);
    expect(remote.headers).toEqual([]);
  });

  it('stop the start if they are unsound', async () => {
    const entry = { id: 'a', url: 'http://127.0.0.1:1' };
    expect(() => resolveConfig({ agents: [entry, entry] }, {})).toThrow('agents[1].id is the same as agents[0].id');
    const withLogin = { agents: [{ id: 'a', url: 'http://me:hunter22@127.0.0.1:1' }] };
    expect(() => resolveConfig(withLogin, {})).toThrow(/agents\[0\]\.url must be .* no login/);
    await expect(startSignalbox({ settings: { agents: [{ ...entry, id: 'smart-routing' }] } })).rejects.toThrow(
      /both have the id/,
    );
  });

  it('keep callers’ contexts apart', async () => {
    const { agent, other, remote } = await startWithAgent((turn) => turn.end());
    for (const caller of [agent, agent, other]) await caller.send('Hi', undefined, { contextId: 'chat' });
    const [first, second, third] = remote.turns.map(({ contextId }) => contextId);
    expect([second === first, third === first]).toEqual([true, false]);
  });

  it('get the trace and the request id', async () => {
    const [remote, collector] = [await startAgent((turn) => turn.end()), await startCollector()];
    const { agent } = await spawnSignalbox({ settings: { agents: [remote.entry] }, env: collector.env });
    const trace = '0af7651916cd43dd8448eb211c80319c';
    const headers = { traceparent: `00-${trace}-b7ad6b7169203331-01`, 'x-request-id': 'r-1' };
    await agent.call('SendMessage', say('Hi', { skill: 'remote' }), headers);
    expect(remote.headers.at(-1)).toMatchObject({ traceparent: expect.stringContaining(trace), 'x-request-id': 'r-1' });
  });

  it('get a sound traceparent as it came when tracing is off, through a child task too', async () => {
    const remote = await startAgent((turn) => turn.end());
    const { agent } = await startSignalbox({ settings: { agents: [remote.entry] }, skills: [Parent] });
    const traceparent = '00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01';
    for (const options of [{ skill: 'remote' }, { skill: 'parent', children: [{ skill: 'remote' }] }]) {
      await agent.call('SendMessage', say('Hi', options), { traceparent });
      expect(remote.headers.at(-1).traceparent).toBe(traceparent);
    }
    await agent.call('SendMessage', say('Hi', { skill: 'remote' }), { traceparent: 'anything else' });
    expect(remote.headers.at(-1).traceparent).toBeUndefined();
  });
});

describe('an agent that misbehaves', () => {
  it('gets no call at another origin that its card names', async () => {
    const elsewhere = await bystander();
    const { agent } = await startWithAgent(forever, { endpoint: elsewhere.url });
    expect(statusTextOf(await agent.send('Hi'))).toMatch(/names no interface at the configured origin/);
    expect(elsewhere.requests).toEqual([]);
  });

  it('is not followed through a redirect', async () => {
    const elsewhere = await bystander();
    const { agent } = await startWithRawAgent((_, response) =>
      response.writeHead(307, { location: elsewhere.url }).end(),
    );
    expect(statusTextOf(await agent.send('Hi'))).toMatch(/redirect \(HTTP 307\)/);
    expect(elsewhere.requests).toEqual([]);
  });

  it('costs nothing when it refuses, and cannot echo its key to the caller', async () => {
    const { agent, folder } = await startWithAgent(forever, {}, { apiKey: 'a-key-that-is-wrong' });
    const task = await agent.send('Hi', { budget: 1 });
    expect(statusTextOf(task)).toMatch(/did not take the message: HTTP 401 Unknown key: Bearer \[redacted\]/);
    expect([task.metadata.cost_envelope.actual, await chargesIn(folder)]).toEqual([0, []]);
  });

  it('is not sent a message twice when the connection breaks before its reply', async () => {
    let calls = 0;
    const { agent, folder } = await startWithRawAgent((request) => (calls++, request.socket.destroy()));
    const task = await agent.send('Hi', { budget: 0.5 });
    expect(statusTextOf(task)).toMatch(/may have taken the message, so it was not sent again/);
    expect(task.metadata).toMatchObject({
      cost_envelope: { actual: 0.5, usage_estimated: true },
      delegation: { cost: 'reserved' },
    });
    expect([calls, await chargesIn(folder)]).toEqual([1, [0.5]]);
  });

  it('is cut off when its reply is too large', async () => {
    const { agent } = await startWithRawAgent((_, response) => response.end(Buffer.alloc(65 * 2 ** 20, ' ')));
    expect(statusTextOf(await agent.send('Hi'))).toMatch(/its reply passed 64 MB/);
  });

  it('is polled when an event is too large for the stream', async () => {
    const text = 'x'.repeat(5 * 2 ** 20);
    const { agent } = await startWithAgent((turn) => {
      for (const part of ['<', text, '>']) turn.write(part);
      turn.end();
    });
    expect(answerOf(await agent.send('Hi')) === `<${text}>`).toBe(true);
  });

  it('is asked again when it does not take a cancel', async () => {
    const methods: string[] = [];
    const onCall = async (request, response) => {
      const { id, method }: any = await json(request);
      methods.push(method);
      const cancels = methods.filter((name) => name === 'CancelTask').length;
      const status = { state: cancels < 3 ? 'TASK_STATE_WORKING' : 'TASK_STATE_CANCELED' };
      const task = { id: 't', status, metadata: { cost_envelope: { actual: cancels / 8 } } };
      if (cancels === 1) response.writeHead(502).end();
      else response.end(JSON.stringify({ jsonrpc: '2.0', id, result: method === 'SendMessage' ? { task } : task }));
    };
    const { agent, folder } = await startWithRawAgent(onCall, { tasks: { sweepEvery: '50ms' } });
    const { id } = await agent.start('Hi', { budget: 1 });
    await eventually(() => expect(methods).toContain('GetTask'));
    await agent.result('CancelTask', { id });
    expect(await chargesIn(folder)).toEqual([0.375]);
  });

  it.each([
    ['is waited for through its gateway’s 404', 'text/html', 'TASK_STATE_COMPLETED'],
    ['fails the task with a 404 of its own', 'application/json', 'TASK_STATE_FAILED'],
  ])('%s', async (_, type, expected) => {
    let calls = 0;
    const { agent } = await startWithRawAgent(async (request, response) => {
      const { id }: any = await json(request);
      if (++calls === 2) return response.writeHead(404, { 'content-type': type }).end('{}');
      const task = { id: 't', status: { state: calls === 1 ? 'TASK_STATE_WORKING' : 'TASK_STATE_COMPLETED' } };
      response.end(JSON.stringify({ jsonrpc: '2.0', id, result: calls === 1 ? { task } : task }));
    });
    expect((await agent.send('Hi')).status.state).toBe(expected);
  });

  it('outlives the TTL, but is cancelled at its timeout', async () => {
    const tasks = { ttl: '100ms', sweepEvery: '50ms' };
    const { agent, remote, folder } = await startWithAgent(
      forever,
      { costOnCancel: 0.2 },
      { timeout: '1500ms' },
      { tasks },
    );
    expect(statusTextOf(await agent.send('Hi'))).toBe('The agent remote did not finish: its timeout ran out');
    expect([await chargesIn(folder), remote.cancels.length]).toEqual([[0.2], 1]);
  });

  it('fails the task when it is down, without naming its address', async () => {
    const { agent, remote } = await startWithAgent(forever);
    remote.server.close();
    expect(statusTextOf(await agent.send('Hi'))).toBe(
      'The card of the agent remote could not be used: it could not be reached (ECONNREFUSED)',
    );
  });
});
