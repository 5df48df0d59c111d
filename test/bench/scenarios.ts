import { API_KEY, followOnOtherNode, sendMessage, streamMessage } from './calls.js';
import type { Contender } from './contenders.js';
import type { Load, Sample } from './load.js';

/** Every contender runs every variant in a process of its own, and all those processes take turns. */
export interface Scenario {
  /** What `--only` matches, and the start of a profile's file name. */
  id: string;
  title: string;
  /** Whether the table gives CPU per task or per chunk. */
  cpu: 'cpuPerTask' | 'cpuPerChunk';
  alsoShows?: (keyof Sample)[];
  /** Who runs unless `--contenders` says otherwise. Default: all but those on PostgreSQL. */
  contenders?: Contender[];
  streamFromProvider?: boolean;
  /** All variants warm up under the first one's load. */
  variants: [Variant, ...Variant[]];
  targets: Target[];
}

export interface Variant {
  /** Needed only to tell several variants apart. */
  name?: string;
  load: Load;
  /** Signalbox's configuration. Default: `oneProvider`. */
  config?: (providerUrl: string) => object;
}

/** A bound on `of`, divided by `to` if there is one. Each is a row's label: `contender`, or `contender/variant`. */
export type Target = { metric: keyof Sample; of: string; to?: string } & ({ atLeast: number } | { atMost: number });

/** A provider for each list of model ids. Prices differ, so that `auto` has something to choose by. */
function providers(baseUrl: string, ...models: string[][]): object {
  const model = (id: string, index: number) => ({
    id,
    price: { input: 0.15 + ((index * 7) % 11) / 100, output: 0.6 },
    contextWindow: 128_000,
  });
  return {
    providers: models.map((ids, index) => ({ id: `p${index}`, baseUrl, apiKeys: ['k'], models: ids.map(model) })),
  };
}

export function oneProvider(baseUrl: string): object {
  return providers(baseUrl, ['m']);
}

function manyTargets(providerCount: number, modelCount: number) {
  const ids = Array.from({ length: modelCount }, (_, index) => `m${index}`);
  return (baseUrl: string) => providers(baseUrl, ...Array.from({ length: providerCount }, () => ids));
}

const SENDS: Load = { call: sendMessage, callers: 256, chunks: 50 };

/** Against both of the SDK's executors. */
function throughputTargets(timesMemory: number, timesSqlite: number): Target[] {
  return ['sdk', 'lean-sdk'].flatMap((sdk) => [
    { metric: 'tasksPerSecond', of: 'signalbox', to: `${sdk}-memory`, atLeast: timesMemory },
    { metric: 'tasksPerSecond', of: 'signalbox', to: `${sdk}-sqlite`, atLeast: timesSqlite },
  ]);
}

function blockingSends(callers: number, timesMemory: number, timesSqlite: number): Scenario {
  return {
    id: `send-${callers}`,
    title: `Blocking SendMessage, ${callers} callers`,
    cpu: 'cpuPerTask',
    variants: [{ load: { ...SENDS, callers } }],
    targets: throughputTargets(timesMemory, timesSqlite),
  };
}

function streams(chunks: number): Load {
  return { call: streamMessage, callers: 50, chunks, chunkDelayMs: 10 };
}

export const SCENARIOS: Scenario[] = [
  blockingSends(256, 2, 6),
  blockingSends(32, 1, 4),
  {
    id: 'stream-50',
    title: '50 streams of 100 chunks, one every 10 ms',
    cpu: 'cpuPerChunk',
    contenders: ['signalbox', 'sdk-memory', 'sdk-sqlite', 'relay'],
    variants: [{ load: streams(100) }],
    targets: [{ metric: 'cpuPerChunk', of: 'signalbox', to: 'sdk-memory', atMost: 1 / 3 }],
  },
  {
    id: 'long-answer',
    title: '50 streams of 1,000 chunks beside 50 streams of 100',
    cpu: 'cpuPerChunk',
    // The SDK copies the whole task for each chunk, so its cost grows with the answer and would stretch the run.
    contenders: ['signalbox'],
    variants: [
      { name: 'short', load: streams(100) },
      { name: 'long', load: streams(1000) },
    ],
    // The same cost, give or take a tenth for noise.
    targets: [{ metric: 'cpuPerChunk', of: 'signalbox/long', to: 'signalbox/short', atMost: 1.1 }],
  },
  {
    id: 'failover',
    title: 'Three providers: one always fails, one fails a call in five',
    cpu: 'cpuPerTask',
    contenders: ['signalbox'],
    variants: [{ load: { ...SENDS, mayFail: true }, config: (url) => providers(url, ['down'], ['flaky'], ['m']) }],
    targets: [{ metric: 'completedPercent', of: 'signalbox', atLeast: 99.9 }],
  },
  {
    id: 'two-targets',
    title: 'Blocking sends over two targets, 50 chunks from the provider, 256 callers',
    cpu: 'cpuPerTask',
    streamFromProvider: true,
    variants: [{ load: SENDS, config: manyTargets(2, 1) }],
    targets: throughputTargets(1.5, 4),
  },
  {
    id: 'many-targets',
    title: 'Choosing among 500 targets beside 3, with one-chunk answers',
    cpu: 'cpuPerTask',
    contenders: ['signalbox'],
    variants: [
      { name: '3', load: { ...SENDS, chunks: 1 }, config: manyTargets(3, 1) },
      { name: '500', load: { ...SENDS, chunks: 1 }, config: manyTargets(50, 10) },
    ],
    targets: [{ metric: 'cpuPerTask', of: 'signalbox/500', to: 'signalbox/3', atMost: 2 }],
  },
  {
    id: 'budget',
    title: 'Blocking sends under a key budget beside sends without one',
    cpu: 'cpuPerTask',
    contenders: ['signalbox'],
    variants: [
      { name: 'none', load: SENDS },
      {
        name: 'budget',
        load: SENDS,
        config: (url) => ({ ...oneProvider(url), keys: [{ id: 'caller', secret: API_KEY, budget: { usd: 1000 } }] }),
      },
    ],
    targets: [{ metric: 'tasksPerSecond', of: 'signalbox/budget', to: 'signalbox/none', atLeast: 0.8 }],
  },
  {
    id: 'postgres',
    title: 'Blocking SendMessage on PostgreSQL, 256 callers',
    cpu: 'cpuPerTask',
    alsoShows: ['databaseTimePerTask', 'walPerTask', 'storedPerTask'],
    contenders: ['signalbox-postgres', 'sdk-postgres', 'lean-sdk-postgres'],
    variants: [{ load: SENDS }],
    targets: ['sdk', 'lean-sdk'].map((sdk) => ({
      metric: 'tasksPerSecond',
      of: 'signalbox-postgres',
      to: `${sdk}-postgres`,
      atLeast: 3,
    })),
  },
  {
    id: 'other-node',
    title: '50 tasks of 100 chunks, one every 10 ms, each followed on another node',
    cpu: 'cpuPerChunk',
    alsoShows: ['chunkP50Ms', 'chunkP99Ms', 'databaseTimePerTask'],
    contenders: ['two-nodes-postgres'],
    variants: [{ load: { ...streams(100), call: followOnOtherNode, stamped: true } }],
    targets: [{ metric: 'chunkP99Ms', of: 'two-nodes-postgres', atMost: 150 }],
  },
];
