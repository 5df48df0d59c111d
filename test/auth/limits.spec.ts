import { describe, expect, test } from '@jest/globals';
import { RateLimiter } from '../../src/auth/rate-limiter.js';
import { Agent, say } from '../support/agent.js';
import { PRICE, providerSettings, startProvider, startSignalbox, startWithProvider } from '../support/signalbox.js';

const SECRET = 'limited-key-for-tests';
const silent = () => ({ end: 'hang' }) as const;

async function limitedTo(grants, script?, settings = {}) {
  const server = await startWithProvider(script, {
    settings: { keys: [{ id: 'limited', secret: SECRET, ...grants }], ...settings },
  });
  return { ...server, limited: new Agent(server.url, SECRET) };
}

describe('a rate limit', () => {
  test('is shared by every door, gives 429 with Retry-After, and spares other callers', async () => {
    const { limited, agent } = await limitedTo({ rateLimit: { requestsPerMinute: 3 } });
    const rpc = (method) => JSON.stringify({ jsonrpc: '2.0', id: 1, method });
    const doors = [
      () => limited.post('ListTasks'),
      () => limited.fetch('/a2a/rest/tasks'),
      () => limited.fetch('/api/a2a', { method: 'POST', body: rpc('task.list') }),
    ];
    for (const door of doors) expect((await door()).status).toBe(200);
    for (const door of [...doors, () => limited.fetch('/api/a2a/tasks/any/explain')]) {
      const response = await door();
      expect(response.status).toBe(429);
      expect(Number(response.headers.get('retry-after'))).toBeGreaterThan(30);
    }
    expect((await agent.call('ListTasks')).status).toBe(200);
  });

  test('starts afresh after a minute', () => {
    const limiter = new RateLimiter();
    const caller = { id: 'a', role: 'agent', rateLimit: { requestsPerMinute: 1 } } as const;
    limiter.count(caller, 0);
    expect(() => limiter.count(caller, 59_000)).toThrow(expect.objectContaining({ details: { retryAfterMs: 1000 } }));
    limiter.count(caller, 60_000);
    expect(() => limiter.count(caller, 60_001)).toThrow('Too many requests');
  });
});

test('a concurrency limit holds under a burst, lets a retry through, and frees up when a task ends', async () => {
  const { limited, provider } = await limitedTo({ rateLimit: { concurrency: 2 } }, silent);
  const sends = Array.from({ length: 20 }, () => ({ ...say('hello'), configuration: { returnImmediately: true } }));
  const replies = await Promise.all(sends.map((params) => limited.call('SendMessage', params)));
  expect(replies.map(({ status }) => status).sort()).toEqual([200, 200, ...Array(18).fill(429)]);

  const first = replies.findIndex(({ status }) => status === 200);
  const { id } = replies[first].result.task;
  expect((await limited.result('SendMessage', sends[first])).task.id).toBe(id);
  await provider.waitForCalls(2);
  await limited.result('CancelTask', { id });
  await limited.start('one more');
  await expect(limited.start('too many')).rejects.toThrow('2 running at once');
});

test('past its stated load the server gives 503 and stores nothing', async () => {
  const { agent, other } = await startWithProvider(silent, {
    settings: { load: { maxRunningTasks: 1, maxStreams: 1 } },
  });
  const { id } = await agent.start('first');
  const refused = await other.post('SendMessage', say('second'));
  expect([refused.status, refused.headers.get('retry-after')]).toEqual([503, '1']);
  expect((await other.result('ListTasks')).totalSize).toBe(0);

  const stream = await agent.stream('SubscribeToTask', { id });
  expect((await agent.call('SubscribeToTask', { id })).status).toBe(503);
  expect((await agent.fetch('/api/a2a/tasks/feed')).status).toBe(503);
  await agent.result('CancelTask', { id });
  await stream.all();
  await (await other.stream('SendStreamingMessage', say('third'))).until(({ result }) => result.task);
});

test('only the allowed skills can be run, and only they are on the extended card', async () => {
  const { limited } = await limitedTo({ skills: ['health-report'] });
  expect((await limited.call('SendMessage', say('hello'))).status).toBe(403);
  expect(
    (
      await limited.fetch('/skills/smart-routing/a2a/rest/message:send', {
        method: 'POST',
        body: JSON.stringify(say('hello')),
      })
    ).status,
  ).toBe(403);
  expect((await limited.send('hello', { skill: 'health-report' })).status.state).toBe('TASK_STATE_COMPLETED');
  expect((await limited.result('GetExtendedAgentCard')).skills.map(({ id }) => id)).toEqual(['health-report']);
});

test('only the allowed models are called, whatever names them and whatever fails', async () => {
  const [a, b] = [await startProvider(), await startProvider()];
  const { url } = await startSignalbox({
    settings: {
      providers: [providerSettings('a', a, { models: [{ id: 'dear', price: PRICE }] }), providerSettings('b', b)],
      combos: [
        { id: 'both', targets: ['a/dear', 'b/m'] },
        { id: 'barred', targets: ['a/dear'] },
      ],
      keys: ['b/m', 'b/*', 'm', 'both'].map((name, index) => ({
        id: `k${index}`,
        secret: `secret-for-${name}`,
        models: [name],
      })),
    },
  });
  for (const name of ['b/m', 'b/*', 'm']) {
    const caller = new Agent(url, `secret-for-${name}`);
    for (const options of [{}, { combo: 'both' }])
      expect((await caller.send('hello', options)).metadata.route.provider).toBe('b');
    for (const model of ['a/dear', 'dear'])
      expect((await caller.call('SendMessage', say('hello', { model }))).status).toBe(403);
    for (const [options, names] of [
      [{ model: 'none' }, '(auto, both, b/m)'],
      [{ model: 'none', combo: 'both' }, '(b/m)'],
      [{ combo: 'none' }, '(both)'],
    ] as const)
      expect((await caller.call('SendMessage', say('hello', options))).error.message).toContain(names);
  }
  b.script = () => ({ error: { status: 503 } });
  expect((await new Agent(url, 'secret-for-m').send('hello', { combo: 'both' })).status.state).toBe(
    'TASK_STATE_FAILED',
  );
  expect(a.calls).toEqual([]);
  expect((await new Agent(url, 'secret-for-both').send('hello', { combo: 'both' })).metadata.route.provider).toBe('a');
});

test("a provider/model does not allow another provider's model of that id", async () => {
  const [a, b] = [await startProvider(), await startProvider()];
  const providers = [providerSettings('a', a), providerSettings('b', b, { models: [{ id: 'a/m', price: PRICE }] })];
  const { limited } = await limitedTo({ models: ['a/m'] }, undefined, { providers });
  expect((await limited.call('SendMessage', say('hello', { model: 'b/a/m' }))).status).toBe(403);
  expect((await limited.send('hello')).metadata.route.provider).toBe('a');
});
