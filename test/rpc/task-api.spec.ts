import { afterEach, describe, expect, jest, test } from '@jest/globals';
import { Agent, EventStream, say } from '../support/agent.js';
import { ADMIN_KEY, KEY, startSignalbox, startWithProvider } from '../support/signalbox.js';
import { eventually, gate } from '../support/waiting.js';
import { startPuppet } from '../tasks/helpers.js';

const CREATE = {
  skill: 'smartRouting',
  messages: [{ role: 'user', content: 'Find the cheapest provider' }],
  metadata: { requestId: 'req-987' },
};
const STREAM = { accept: 'text/event-stream' };

function post(agent, method, params?, headers = {}) {
  return agent.fetch('/api/a2a', {
    method: 'POST',
    headers,
    body: JSON.stringify({ jsonrpc: '2.0', id: '1', method, params }),
  });
}

async function call(agent, method, params?): Promise<any> {
  const response = await post(agent, method, params);
  return { status: response.status, ...(await response.json()) };
}

const textIn = (events) => events.map(({ params }) => params.chunk?.content ?? '').join('');
const silent = () => ({ end: 'hang' }) as const;

afterEach(() => void jest.restoreAllMocks());

describe('POST /api/a2a', () => {
  test('creates a task at once, which can then be got, listed and counted', async () => {
    const answer = gate();
    const { agent, other } = await startWithProvider(() => answer.opened.then(() => ({ text: 'This one' })));
    const { result: created } = await call(agent, 'task.create', CREATE);
    expect(created).toMatchObject({ skill: 'smartRouting', state: 'submitted' });
    expect(Date.parse(created.expiresAt) - Date.parse(created.createdAt)).toBe(5 * 60_000);
    expect((await call(agent, 'task.stats')).result.counts.working).toBe(1);
    answer.open();

    await eventually(async () => {
      const { result } = await call(agent, 'task.get', { taskId: created.id });
      expect(result).toMatchObject({ state: 'completed', artifacts: [{ type: 'text', content: 'This one' }] });
    });
    const { result: list } = await call(agent, 'task.list', { skill: 'smartRouting', state: 'completed', limit: 999 });
    expect(list).toMatchObject({ tasks: [{ id: created.id }], total: 1, limit: 200, offset: 0 });
    expect((await call(agent, 'task.stats')).result).toEqual({
      counts: { submitted: 0, working: 0, completed: 1, failed: 0, cancelled: 0 },
      total: 1,
      activeStreams: 0,
      lastTaskAt: created.createdAt,
    });
    expect((await call(other, 'task.list')).result.total).toBe(0);
    expect((await call(other, 'task.stats')).result).toMatchObject({ total: 0, lastTaskAt: null });
    expect((await call(other, 'task.get', { taskId: created.id })).status).toBe(404);
  });

  test('lists newest first, by offset', async () => {
    const { agent } = await startWithProvider();
    const ids: string[] = [];
    for (const text of ['a', 'b', 'c']) ids.unshift((await agent.send(text)).id);
    const { result } = await call(agent, 'task.list', { limit: 2, offset: 1 });
    expect([result.tasks.map(({ id }) => id), result.total]).toEqual([ids.slice(1), 3]);
  });

  test('streams when asked to', async () => {
    const { agent } = await startWithProvider();
    const events = await new EventStream(await post(agent, 'task.create', CREATE, STREAM)).all();
    expect(events[0].params.task.state).toBe('submitted');
    expect(textIn(events)).toBe('Simulated answer to: Find the cheapest provider');
    expect(events.at(-1).params).toMatchObject({
      task: { state: 'completed' },
      metadata: { policy_verdict: { allowed: true } },
    });
  });

  test('cancels once', async () => {
    const { agent } = await startWithProvider(silent);
    const taskId = (await call(agent, 'task.create', CREATE)).result.id;
    expect((await call(agent, 'task.cancel', { taskId })).result.state).toBe('cancelled');
    expect((await call(agent, 'task.cancel', { taskId })).error.message).toBe(
      'Invalid transition: cancelled → cancelled',
    );
  });

  test('lets only an admin update a task, and only along a legal transition', async () => {
    const { agent, url, provider } = await startWithProvider(silent);
    const admin = new Agent(url, ADMIN_KEY);
    const taskId = (await call(agent, 'task.create', CREATE)).result.id;
    await provider.waitForCalls(1);
    const update = { taskId, state: 'completed', artifacts: [{ type: 'json', content: '{"by":"hand"}' }] };

    expect((await call(agent, 'task.update', update)).status).toBe(403);
    expect((await call(admin, 'task.update', { taskId, state: 'submitted' })).error.code).toBe(-32602);
    const { result } = await call(admin, 'task.update', update);
    expect(result.state).toBe('completed');
    expect(result.artifacts[0]).toEqual(update.artifacts[0]);
    expect(await (await admin.fetch('/api/admin/audit')).json()).toMatchObject({
      entries: [
        { actor: 'env:admin', action: 'task.update', subject: taskId, details: { from: 'working', to: 'completed' } },
      ],
    });
    await provider.calls[0]!.closed;
    expect((await call(admin, 'task.update', { taskId, state: 'failed' })).error.message).toMatch(
      /^Invalid transition/,
    );
  });
});

describe('GET /api/a2a', () => {
  const address = (url, query) =>
    `${url}/api/a2a?${new URLSearchParams({ method: 'task.create', skill: 'smartRouting', ...query })}`;
  const ticketOf = async (agent) => (await call(agent, 'ticket.create')).result.ticket;
  const connect = async (target, headers = {}) => {
    const connection = new AbortController();
    return new EventStream(
      await fetch(target, { headers: { ...STREAM, ...headers }, signal: connection.signal }),
      connection,
    );
  };
  const statusOf = async (target, headers = {}) => (await fetch(target, { headers: { ...STREAM, ...headers } })).status;

  test('resumes on a reconnect, then answers 204, and never starts a second task', async () => {
    const rest = gate();
    const chunks = async function* () {
      yield 'one ';
      await rest.opened;
      yield 'two';
    };
    const { agent, url, provider } = await startWithProvider(() => ({ chunks: chunks() }), {
      settings: { tasks: { deduplicate: false } },
    });
    const ticket = await ticketOf(agent);
    const target = address(url, { message: 'count', budget: '0.5', ticket });
    const first = await connect(target);
    const { eventId } = await first.until(({ params }) => params.chunk);
    first.close();
    const second = await connect(target, { 'last-event-id': eventId });
    rest.open();

    expect(textIn(await second.all())).toBe('two');
    expect(await statusOf(target, { 'last-event-id': second.events.at(-1).eventId })).toBe(204);
    expect(textIn(await (await connect(address(url, { message: 'something else', ticket }))).all())).toBe('one two');
    expect(provider.calls).toHaveLength(1);
  });

  test('takes no key in the URL, and no changed or stale ticket', async () => {
    const { agent, url, provider } = await startWithProvider();
    const [used, unused] = [await ticketOf(agent), await ticketOf(agent)];
    const [{ eventId }] = await (await connect(address(url, { message: 'hello', ticket: used }))).all();
    for (const query of [{}, { key: KEY }, { ticket: KEY }, { ticket: `AAAA${unused.slice(4)}` }]) {
      expect(await statusOf(address(url, { message: 'hello', ...query }))).toBe(401);
    }
    const elsewhere = await fetch(address(url, { message: 'hello', ticket: unused }), {
      headers: { ...STREAM, 'last-event-id': eventId },
    });
    expect(await elsewhere.json()).toMatchObject({ error: { code: -32602 } });

    const now = Date.now();
    const clock = jest.spyOn(Date, 'now').mockReturnValue(now + 2 * 60_000);
    expect(await statusOf(address(url, { message: 'hello', ticket: unused }))).toBe(401);
    expect(textIn(await (await connect(address(url, { ticket: used }), { 'last-event-id': eventId })).all())).not.toBe(
      '',
    );
    clock.mockReturnValue(now + 2 * 3_600_000);
    expect(await statusOf(address(url, { ticket: used }), { 'last-event-id': eventId })).toBe(401);
    expect(provider.calls).toHaveLength(1);
  });

  test('needs no ticket without keys, where a foreign page cannot trigger it', async () => {
    const env = { SIGNALBOX_API_KEY: undefined, SIGNALBOX_ADMIN_KEY: undefined };
    const { url } = await startSignalbox({ env, settings: { keys: [] } });
    const target = address(url, { message: 'hello' });

    expect(await statusOf(target, { origin: 'https://foreign.example' })).toBe(403);
    expect(await statusOf(target, { 'sec-fetch-site': 'cross-site' })).toBe(403);
    expect(await statusOf(target, { accept: 'image/*' })).toBe(400);
    const events = await (await connect(target)).all();
    expect(await statusOf(target, { 'last-event-id': events.at(-1).eventId })).toBe(204);
    expect((await call(new Agent(url), 'task.stats')).result.total).toBe(1);
  });
});

test("task.stats counts the caller's own streams, and everyone's for an admin", async () => {
  const { agent, other, url } = await startPuppet();
  const stream = await agent.stream('SendStreamingMessage', say('Hi'));
  const counts = () =>
    Promise.all(
      [agent, other, new Agent(url, ADMIN_KEY)].map(
        async (caller) => (await call(caller, 'task.stats')).result.activeStreams,
      ),
    );
  expect(await counts()).toEqual([1, 0, 1]);
  stream.close();
  await eventually(async () => expect(await counts()).toEqual([0, 0, 0]));
});
