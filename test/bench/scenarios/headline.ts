import { Pool } from 'undici';
import { USUAL_CONTENDERS } from '../contenders.js';
import { databaseWork } from '../database-work.js';
import { answerOf, API_KEY, type Ask } from '../doors/door.js';
import { call, events, jsonRpcV1, rpcV1, said, wrapped } from '../doors/http.js';
import { asking, prompts, type Turn } from '../load.js';
import { percentile } from '../statistics.js';
import { manyTargets, oneProviderWith, providers } from './configs.js';
import { type Scenario, STREAMING, type Target, THROUGHPUT } from './scenario.js';

const STAMP = /@(\d+);/g;

const sends = (callers = 256, chunks = 50) => prompts(jsonRpcV1.send, callers, { chunks });
const streams = (chunks: number) => prompts(jsonRpcV1.stream, 50, { chunks, chunkDelayMs: 10 });

/** Against both of the SDK's executors. */
function throughputTargets(timesMemory: number, timesSqlite: number): Target[] {
  return ['sdk', 'lean-sdk'].flatMap((sdk) => [
    { metric: 'perSecond', of: 'signalbox', to: `${sdk}-memory`, atLeast: timesMemory },
    { metric: 'perSecond', of: 'signalbox', to: `${sdk}-sqlite`, atLeast: timesSqlite },
  ]);
}

function blockingSends(callers: number, timesMemory: number, timesSqlite: number): Scenario {
  return {
    id: `send-${callers}`,
    title: `Blocking SendMessage, ${callers} callers`,
    columns: THROUGHPUT,
    contenders: USUAL_CONTENDERS,
    works: [{ turn: sends(callers) }],
    targets: throughputTargets(timesMemory, timesSqlite),
  };
}

/** Adds what PostgreSQL did for each of Signalbox's calls, those that open the connections included. */
function withDatabaseWork(turn: (ask: Ask) => Turn, ask: Ask): Turn {
  return async (server, seconds) => {
    if (!server.databaseUrl?.startsWith('postgres')) return turn(ask)(server, seconds);
    let calls = 0;
    const before = await databaseWork(server.databaseUrl);
    const sample = await turn((caller, question) => (calls++, ask(caller, question)))(server, seconds);
    const after = await databaseWork(server.databaseUrl);
    const perCall = (figure: keyof typeof after) => (after[figure] - before[figure]) / calls;
    return {
      ...sample,
      databaseTimePerCall: perCall('microseconds'),
      walPerCall: perCall('walBytes'),
      storedPerCall: perCall('storedBytes'),
    };
  };
}

/** Chunks that came before the subscription are checked, but not timed. */
const followOnOtherNode: Turn = async (server, seconds) => {
  const connection = new Pool(server.otherNodeUrl!);
  const delays: number[] = [];
  const follow: Ask = async (caller, question) => {
    const params = { ...said(question), configuration: { returnImmediately: true } };
    const { id } = (await call(caller, rpcV1('SendMessage', params))).task;
    const text = await answerOf(
      events({ ...caller, connection }, rpcV1('SubscribeToTask', { id }), wrapped),
      (piece) => {
        for (const [, sentAt] of piece.matchAll(STAMP)) delays.push(Date.now() - Number(sentAt));
      },
    );
    return text.replace(STAMP, '');
  };
  // A subscriber needs a task that is still running, so a short one is only sent.
  const opening = asking(jsonRpcV1.send, { chunks: 1 });
  const turn = prompts(follow, 50, { chunks: 100, chunkDelayMs: 10, manner: 'stamped' }, { opening });
  const sample = await turn(server, seconds).finally(() => connection.destroy());
  return { ...sample, chunkP50Ms: percentile(delays, 50), chunkP99Ms: percentile(delays, 99) };
};

export const HEADLINE: Scenario[] = [
  blockingSends(256, 2, 6),
  blockingSends(32, 1, 4),
  {
    id: 'stream-50',
    title: '50 streams of 100 chunks, one every 10 ms',
    columns: STREAMING,
    contenders: ['signalbox', 'sdk-memory', 'sdk-sqlite', 'relay'],
    works: [{ turn: streams(100) }],
    targets: [{ metric: 'cpuPerChunk', of: 'signalbox', to: 'sdk-memory', atMost: 1 / 3 }],
  },
  {
    id: 'long-answer',
    title: '50 streams of 1,000 chunks beside 50 streams of 100',
    columns: STREAMING,
    // The SDK copies the whole task for each chunk, so its cost grows with the answer and would stretch the run.
    contenders: ['signalbox'],
    works: [
      { name: 'short', turn: streams(100) },
      { name: 'long', turn: streams(1000) },
    ],
    // The same cost, give or take a tenth for noise.
    targets: [{ metric: 'cpuPerChunk', of: 'signalbox/long', to: 'signalbox/short', atMost: 1.1 }],
  },
  {
    id: 'failover',
    title: 'Three providers: one always fails, one fails a call in five',
    columns: [...THROUGHPUT, 'completedPercent'],
    contenders: ['signalbox'],
    setups: [{ config: (url) => providers(url, [['down'], ['flaky'], ['m']]) }],
    works: [{ turn: prompts(jsonRpcV1.send, 256, { chunks: 50 }, { mayFail: true }) }],
    targets: [{ metric: 'completedPercent', of: 'signalbox', atLeast: 99.9 }],
  },
  {
    id: 'two-targets',
    title: 'Blocking sends over two targets, 50 chunks from the provider, 256 callers',
    columns: THROUGHPUT,
    contenders: USUAL_CONTENDERS,
    streamFromProvider: true,
    setups: [{ config: manyTargets(2, 1) }],
    works: [{ turn: sends() }],
    targets: throughputTargets(1.5, 4),
  },
  {
    id: 'many-targets',
    title: 'Choosing among 500 targets beside 3, with one-chunk answers',
    columns: THROUGHPUT,
    contenders: ['signalbox'],
    setups: [
      { name: '3', config: manyTargets(3, 1) },
      { name: '500', config: manyTargets(50, 10) },
    ],
    works: [{ turn: sends(256, 1) }],
    targets: [{ metric: 'cpuPerCall', of: 'signalbox/500', to: 'signalbox/3', atMost: 2 }],
  },
  {
    id: 'budget',
    title: 'Blocking sends under a key budget beside sends without one',
    columns: THROUGHPUT,
    contenders: ['signalbox'],
    setups: [
      { name: 'none' },
      { name: 'budget', config: oneProviderWith({ keys: [{ id: 'caller', secret: API_KEY, budget: { usd: 1e5 } }] }) },
    ],
    works: [{ turn: sends() }],
    targets: [{ metric: 'perSecond', of: 'signalbox/budget', to: 'signalbox/none', atLeast: 0.8 }],
  },
  {
    id: 'postgres',
    title: 'Blocking SendMessage on PostgreSQL, 256 callers',
    columns: [...THROUGHPUT, 'databaseTimePerCall', 'walPerCall', 'storedPerCall'],
    contenders: ['signalbox-postgres', 'sdk-postgres', 'lean-sdk-postgres'],
    works: [{ turn: withDatabaseWork((ask) => prompts(ask, 256, { chunks: 50 }), jsonRpcV1.send) }],
    targets: ['sdk', 'lean-sdk'].map((sdk) => ({
      metric: 'perSecond',
      of: 'signalbox-postgres',
      to: `${sdk}-postgres`,
      atLeast: 3,
    })),
  },
  {
    id: 'other-node',
    title: '50 tasks of 100 chunks, one every 10 ms, each followed on another node',
    columns: [...STREAMING, 'chunkP50Ms', 'chunkP99Ms'],
    contenders: ['two-nodes-postgres'],
    works: [{ turn: followOnOtherNode }],
    targets: [{ metric: 'chunkP99Ms', of: 'two-nodes-postgres', atMost: 150 }],
  },
];
