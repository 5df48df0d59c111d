import { describe, expect, it } from '@jest/globals';
import { askForInput, complete } from '../../src/index.js';
import { startLink } from '../postgres/helpers.js';
import { allowing, never, sayWithPush, startReceiver, statesIn } from '../push/receiver.js';
import { billedFor, keyBudget, words } from '../routing/helpers.js';
import { Agent, say, statusTextOf } from '../support/agent.js';
import { OTHER_KEY, providerSettings, startProvider } from '../support/signalbox.js';
import { databaseIn, onPostgres, query } from '../support/sql.js';
import { eventually, gate } from '../support/waiting.js';
import { startPuppet, stateOf, times } from '../tasks/helpers.js';
import { heldAnswer, sharedFolder, startNode, startPair } from './helpers.js';

const limited = (rateLimit: object) => ({ keys: [{ id: 'other', secret: OTHER_KEY, rateLimit }] });

onPostgres(describe)("a key's limits, over two nodes", () => {
  it('admit only the calls that its budget covers', async () => {
    const replies = gate();
    const script = () => replies.opened.then(() => ({ chunks: words(500) }));
    const { a, b, provider } = await startPair(
      script,
      { settings: keyBudget(OTHER_KEY, 0.0007) },
      { limits: { requestsPerDay: 1000 } },
    );
    const states: string[] = [];
    // The worst case of each is 226 microdollars.
    const send = async (node) => states.push(stateOf(await node.other.send('hi', { max_tokens: 100 })));
    const sends = times(50, (index) => send([a, b][index % 2]));
    await eventually(() => expect(states).toEqual(times(47, () => 'rejected')));
    for (const { admin } of [a, b]) expect((await admin('GET', 'keys/other')).spend.reserved).toBe(0.000678);
    replies.open();
    await Promise.all(sends);

    expect(provider.callCount).toBe(3);
    await eventually(async () =>
      expect(JSON.stringify((await a.admin('GET', 'providers/a')).quota)).toContain('"remaining":997'),
    );
    for (const { admin } of [a, b])
      expect((await admin('GET', 'keys/other')).spend).toMatchObject({
        spent: billedFor(provider.calls) / 1e6,
        reserved: 0,
      });
  });

  it('count its requests together', async () => {
    const { a, b } = await startPair(undefined, { settings: limited({ requestsPerMinute: 7 }) });
    const replies = await Promise.all(times(20, (index) => [a, b][index % 2]!.other.post('ListTasks', {})));
    const refused = replies.filter(({ status }) => status === 429);
    expect(refused).toHaveLength(13);
    expect(Number(refused[0]!.headers.get('retry-after'))).toBeGreaterThan(30);
  });

  it('count its running tasks together, new and continued', async () => {
    const [folder, settings] = [await sharedFolder(), limited({ concurrency: 2 })];
    const [a, b] = [await startPuppet({ folder, settings }), await startPuppet({ folder, settings })];
    const asking = await a.other.start('asks');
    (await a.turn('asks')).finish(askForInput('Which?'));
    await eventually(async () => expect(stateOf(await b.other.get(asking.id))).toBe('input-required'));

    await Promise.allSettled(times(10, (index) => [a, b][index % 2]!.other.start(`task ${index}`)));
    const running = [a, b].flatMap((node) => node.runs.flatMap((text) => (text === 'asks' ? [] : node.turn(text))));
    expect(running).toHaveLength(2);
    for (const { other } of [a, b])
      expect((await other.call('SendMessage', say('answer', {}, { taskId: asking.id }))).status).toBe(429);
    (await running[0]!).finish(complete());
    await eventually(() => b.other.start('answer', {}, { taskId: asking.id }));
  });
});

onPostgres(describe)('a change on one node reaches the other', () => {
  it('for a key, whose revocation ends its task there', async () => {
    const { a, b, provider } = await startPair(heldAnswer().script);
    const { secret } = await a.admin('POST', 'keys', { id: 'team' });
    const team = new Agent(b.url, secret);
    await eventually(() => team.start('hi'));
    await provider.waitForCalls(1);
    await a.admin('DELETE', 'keys/team');
    await provider.calls[0]!.closed;
    expect((await team.call('ListTasks', {})).status).toBe(401);
  });

  it('before the other makes its own', async () => {
    const { a, b } = await startPair();
    const both = (method, path, body?) => Promise.all([a, b].map(({ admin }) => admin(method, path, body)));
    const statuses = (replies) => replies.map(({ status }) => status).sort();
    expect(statuses(await both('POST', 'keys', { id: 'team' }))).toEqual([201, 409]);
    expect(statuses(await both('POST', 'combos', { id: 'mine', targets: ['a/m'] }))).toEqual([201, 409]);
    await Promise.all([
      a.admin('PATCH', 'keys/team', { skills: ['x'] }),
      b.admin('PATCH', 'keys/team', { models: ['y'] }),
    ]);
    await eventually(async () =>
      expect(await both('GET', 'keys/team')).toMatchObject(times(2, () => ({ skills: ['x'], models: ['y'] }))),
    );
  });

  it('for providers and combos', async () => {
    const { a, b } = await startPair();
    const added = await startProvider(() => ({ text: 'from the new one' }));
    await a.admin('POST', 'providers', providerSettings('new', added));
    await a.admin('POST', 'combos', { id: 'mine', targets: ['new/m'] });
    await eventually(async () =>
      expect((await b.agent.send('hi', { combo: 'mine' })).metadata.route.provider).toBe('new'),
    );
    await a.admin('PATCH', 'providers/a', { disabled: true });
    await a.admin('DELETE', 'combos/mine');
    await eventually(async () => expect((await b.admin('GET', 'combos/mine')).status).toBe(404));
    expect((await b.admin('GET', 'providers/a')).disabled).toBe(true);
  });

  it.each([
    ['a cooldown', { error: { status: 429 }, headers: { 'retry-after': '60' } }, /rate limited/],
    ['a refused key', { error: { status: 401 } }, /key/],
    ['an open breaker', { error: { status: 500 } }, /breaker/],
  ])('for %s, and for its reset', async (_name, reply, reason) => {
    const settings = { routing: { breaker: { failures: 1, pause: '1m' } } };
    const { a, b, provider, shared } = await startPair(() => reply, { settings });
    await b.admin('POST', 'combos', { id: 'probe', targets: ['a/m'] });
    const usable = async ({ admin }) => (await admin('POST', 'combos/probe/test')).ok;
    await a.agent.send('hi');
    await eventually(async () => expect(await usable(b)).toBe(false));
    expect(statusTextOf(await b.agent.send('hi'))).toMatch(reason);
    expect([await usable(await startNode(shared)), provider.callCount]).toEqual([false, 1]);
    await b.admin('POST', 'providers/a/reset');
    await eventually(async () => expect(await usable(a)).toBe(true));
  });

  it('for quota, both reported and configured', async () => {
    const headers = {
      'x-ratelimit-limit-tokens': '9000',
      'x-ratelimit-remaining-tokens': '1234',
      'x-ratelimit-reset-tokens': '60s',
    };
    const { a, b, provider } = await startPair(() => ({ text: 'ok', headers }), {}, { limits: { requestsPerDay: 3 } });
    await a.agent.send('one');
    await eventually(async () =>
      expect(JSON.stringify((await b.admin('GET', 'providers/a')).quota)).toContain('"remaining":1234'),
    );
    await a.agent.send('two');
    await b.agent.send('three');
    await b.admin('POST', 'combos', { id: 'probe', targets: ['a/m'] });
    for (const { admin, agent } of [a, b]) {
      await eventually(async () => expect((await admin('POST', 'combos/probe/test')).ok).toBe(false));
      expect(statusTextOf(await agent.send('four'))).toMatch(/quota/);
    }
    expect(provider.callCount).toBe(3);
  });
});

onPostgres(describe)('a webhook', () => {
  it('hears each state once, wherever it was set and the task runs', async () => {
    const receiver = await startReceiver();
    const { a, b, folder } = await startPair(undefined, { settings: allowing(receiver) });
    await Promise.all(
      times(10, (index) =>
        [a, b][index % 2]!.agent.result('SendMessage', sayWithPush({ url: `${receiver.url}${index}` })),
      ),
    );
    await eventually(async () =>
      expect(await query(folder, "SELECT id FROM push_configs WHERE state = 'done'")).toHaveLength(10),
    );
    for (let index = 0; index < 10; index++) {
      expect(statesIn(receiver.hits.filter(({ path }) => path === `/hook${index}`))).toEqual([
        'submitted',
        'working',
        'completed',
      ]);
    }
  });

  it('is heard of by its sender when it comes with a message for a task that runs elsewhere', async () => {
    const receiver = await startReceiver();
    const [folder, settings] = [await sharedFolder(), allowing(receiver)];
    const [sender, runner] = [await startPuppet({ folder, settings }), await startPuppet({ folder, settings })];
    const { id: taskId, finish } = await runner.begin('hi');
    await sender.agent.result('SendMessage', sayWithPush({ url: receiver.url }, undefined, { taskId }));
    finish(complete());
    await receiver.heard('completed');
  });

  it('is not set back by a former sender that records its delivery late', async () => {
    const receiver = await startReceiver();
    const folder = await sharedFolder();
    const link = await startLink((await databaseIn(folder)).DATABASE_URL);
    const settings = { ...allowing(receiver), cluster: { lease: '1h' } };
    const former = await startPuppet({ folder, settings, env: { DATABASE_URL: link.url } });
    const other = await startPuppet({ folder, settings });
    const { id: taskId, finish } = await other.begin('hi');
    link.trap = { text: 'record_push_delivery', when: 'before', staysDown: true };
    await other.agent.result('CreateTaskPushNotificationConfig', { taskId, url: receiver.url });
    await receiver.got(2);
    finish(complete());
    const stored = () => query(folder, 'SELECT state, cursor FROM push_configs');
    await eventually(async () => expect(await stored()).toEqual([{ state: 'done', cursor: 3 }]));

    // This breaks the connection once more, and so shows that the late record has arrived.
    link.trap = { text: '["record_push_delivery"', when: 'after' };
    link.down = false;
    await eventually(() => expect(link.trap).toBeUndefined());
    await eventually(() => former.agent.start('commits after it'));
    expect(await stored()).toEqual([{ state: 'done', cursor: 3 }]);
  });

  it('is deleted from any node, and taken over when its sender stops', async () => {
    const receiver = await startReceiver((_hit, count) => (count <= 2 ? never() : 200));
    const [folder, settings] = [await sharedFolder(), allowing(receiver)];
    const [first, second] = [await startPuppet({ folder, settings }), await startPuppet({ folder, settings })];
    const { id: taskId } = await second.begin('hi');
    const set = (id) => second.agent.result('CreateTaskPushNotificationConfig', { taskId, id, url: receiver.url + id });
    await set('1');
    await receiver.got(1);
    await set('2');
    await receiver.got(2);
    await second.agent.result('DeleteTaskPushNotificationConfig', { taskId, id: '1' });
    await eventually(() => expect(receiver.hits.map(({ over }) => over)).toEqual([true, false]));
    await first.close();
    await receiver.got(3);
    expect(receiver.hits.map(({ path }) => path)).toEqual(['/hook1', '/hook2', '/hook2']);
  });
});
