import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Server } from '../contenders.js';
import { askPostgres } from '../database-work.js';
import { ADMIN_KEY, API_KEY, type Caller } from '../doors/door.js';
import { call, get, rpcV1, said, wrapped } from '../doors/http.js';
import { type Act, checkAnswer, closedLoop, questionFor, runCalls, type Turn, withCallers } from '../load.js';
import { median } from '../statistics.js';
import { oneProviderWith } from './configs.js';
import { askingFor } from './features.js';
import { BOTH_DATABASES, type Scenario, type Target, type Work } from './scenario.js';

const SIZES = [10_000, 100_000, 1_000_000];
const EARLY_KEY = 'benchmark-early-key-for-loopback-only';

/** A store begins with this many tasks of one caller, of which half are rejected. All the rest are another's. */
const EARLY_TASKS = 200;

interface Store {
  size: number;
  /** One task in fifty, from all over the store. */
  known: { id: string; contextId: string }[];
  /** No task was made before this, and all the early ones by `earlyUntil`. */
  since: string;
  earlyUntil: string;
}

const stores = new WeakMap<Server, Store>();

/** By real sends, so that every table and index is as it would be. */
async function fill(server: Server, size: number): Promise<void> {
  const since = new Date().toISOString();
  const known: Store['known'] = [];
  let sent = 0;
  const act: Act = async (caller) => {
    const number = sent++;
    const rejected = number < EARLY_TASKS / 2;
    const question = questionFor({ chunks: 1 }, { metadata: rejected ? { budget: 0 } : undefined });
    const reply = await call(caller, rpcV1('SendMessage', said(question)));
    if (rejected) return assert.equal(reply.task.status.state, 'TASK_STATE_REJECTED');
    checkAnswer(question, wrapped(reply).text!);
    if (number >= EARLY_TASKS && number % 50 === 0) known.push({ id: reply.task.id, contextId: reply.task.contextId });
  };
  await runCalls(server, { callers: 1, act, keyOf: () => EARLY_KEY }, EARLY_TASKS);
  const earlyUntil = new Date().toISOString();
  await sleep(2);
  await runCalls(server, { callers: 256, act }, size - EARLY_TASKS);
  // Autovacuum does this within a minute, which a store that grew at the usual pace has had.
  if (server.databaseUrl!.startsWith('postgres')) await askPostgres(server.databaseUrl!, 'VACUUM ANALYZE');
  stores.set(server, { size, known, since, earlyUntil });
}

function query(name: string, key: string, check: (caller: Caller, store: Store) => Promise<unknown>): Work {
  const act: Act = async (caller) => void (await check(caller, stores.get(caller.server)!));
  return { name, turn: closedLoop({ callers: 1, act, keyOf: () => key }) };
}

const anyOf = ({ known }: Store) => known[Math.floor(Math.random() * known.length)]!;

/** Asking for `cost-analysis` adds tasks, so a total that holds those has only a floor. */
const atLeast = (actual: number, floor: number) => assert.ok(actual >= floor, `${actual} is under ${floor}`);

async function listed(caller: Caller, filter: object): Promise<number> {
  const { tasks, totalSize } = await call(caller, rpcV1('ListTasks', { pageSize: 50, ...filter }));
  assert.equal(tasks.length, Math.min(50, totalSize));
  return totalSize;
}

async function inHistory(caller: Caller, filter: string): Promise<number> {
  const { tasks, total } = await get(caller, `/api/a2a/tasks/history?limit=50&${filter}`);
  assert.equal(tasks.length, Math.min(50, total));
  return total;
}

const QUERIES: Work[] = [
  query('get', API_KEY, async (caller, store) => {
    const { id } = anyOf(store);
    assert.equal((await call(caller, rpcV1('GetTask', { id }))).id, id);
  }),
  query('list', API_KEY, async (caller, { size }) => atLeast(await listed(caller, {}), size - EARLY_TASKS)),
  query('list a context', API_KEY, async (caller, store) => {
    assert.equal(await listed(caller, { contextId: anyOf(store).contextId }), 1);
  }),
  query('list a state with no tasks', API_KEY, async (caller) => {
    assert.equal(await listed(caller, { status: 'TASK_STATE_FAILED' }), 0);
  }),
  query('list since a time, matching all', API_KEY, async (caller, { size, since }) => {
    atLeast(await listed(caller, { statusTimestampAfter: since }), size - EARLY_TASKS);
  }),
  query('list a caller with only old tasks', EARLY_KEY, async (caller) => {
    assert.equal(await listed(caller, {}), EARLY_TASKS);
  }),
  query('admin list', ADMIN_KEY, async (caller, { size }) =>
    atLeast((await get(caller, '/api/a2a/tasks')).total, size),
  ),
  query('admin history of a rare state', ADMIN_KEY, async (caller) => {
    assert.equal(await inHistory(caller, 'state=failed'), EARLY_TASKS / 2);
  }),
  query('admin history of an old caller', ADMIN_KEY, async (caller) => {
    assert.equal(await inHistory(caller, 'owner=file:early'), EARLY_TASKS);
  }),
  query('admin history of a skill with no tasks', ADMIN_KEY, async (caller) => {
    assert.equal(await inHistory(caller, 'skill=health-report'), 0);
  }),
  query('admin history of an old period', ADMIN_KEY, async (caller, { since, earlyUntil }) => {
    assert.equal(await inHistory(caller, `from=${since}&to=${earlyUntil}`), EARLY_TASKS);
  }),
  query('decisions', ADMIN_KEY, async (caller, { size }) => {
    atLeast((await get(caller, '/api/admin/decisions')).total, size - EARLY_TASKS);
  }),
  query('status', API_KEY, async (caller, { size }) =>
    atLeast((await get(caller, '/api/a2a/status')).tasks.total, size),
  ),
  query('usage', ADMIN_KEY, async (caller, { size }) => {
    assert.equal((await get(caller, '/api/admin/usage')).sum.requests, size - EARLY_TASKS / 2);
  }),
  query('cost-analysis', API_KEY, askingFor('cost-analysis')),
];

const startUp: Turn = async (server) => {
  const times: number[] = [];
  for (let count = 0; count < 3; count++) times.push(await server.restart());
  return { p50Ms: median(times) };
};

/** A call here is a task deleted. */
const purge: Turn = async (server) => {
  await server.restart({ tasks: { retention: '1s', sweepEvery: '100ms' } });
  await server.process.read('longestStallMs');
  return withCallers(server, { callers: 1 }, async ([caller]) => {
    const left = async (): Promise<number> => (await get(caller!, '/api/a2a/status')).tasks.total;
    const [start, before] = [performance.now(), await left()];
    while ((await left()) > 0) await sleep(20);
    const perSecond = (before * 1000) / (performance.now() - start);
    return { perSecond, longestStallMs: await server.process.read('longestStallMs') };
  });
};

const config = oneProviderWith({
  keys: [
    { id: 'caller', secret: API_KEY },
    { id: 'early', secret: EARLY_KEY },
    { id: 'admin', secret: ADMIN_KEY, role: 'admin' },
  ],
});

export const STORES: Scenario[] = BOTH_DATABASES.map((contender) => ({
  id: contender === 'signalbox' ? 'stores-sqlite' : 'stores-postgres',
  title: `Queries, start-up and purging by the tasks in the store, one caller (${contender})`,
  columns: ['p50Ms', 'p99Ms', 'perSecond', 'longestStallMs'],
  contenders: [contender],
  turnShare: 0.05,
  setups: SIZES.map((size) => ({ name: String(size), config, prepare: (server) => fill(server, size) })),
  works: QUERIES,
  lastly: [
    { name: 'start-up', turn: startUp },
    { name: 'purge', turn: purge },
  ],
  targets: QUERIES.flatMap(({ name }) =>
    SIZES.slice(1).map((size): Target => ({
      metric: 'p50Ms',
      of: `${contender}/${size}/${name}`,
      to: `${contender}/${size / 10}/${name}`,
      atMost: 3,
    })),
  ),
}));
