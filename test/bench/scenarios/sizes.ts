import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { jsonRpcV1 } from '../doors/http.js';
import { type Act, asking, checkAnswer, closedLoop, prompts, questionFor } from '../load.js';
import { median } from '../statistics.js';
import { BOTH_DATABASES, type Scenario, STREAMING, type Target, THROUGHPUT, type Work } from './scenario.js';

const opening = asking(jsonRpcV1.send, { chunks: 1 });

function twiceTheSdk(works: Work[]): Target[] {
  return works
    .filter(({ signalboxOnly }) => !signalboxOnly)
    .map(({ name }) => ({ metric: 'perSecond', of: `signalbox/${name}`, to: `sdk-sqlite/${name}`, atLeast: 2 }));
}

const PROMPTS: Work[] = (
  [
    ['100 B', 100, 128],
    ['10 kB', 10_000, 128],
    ['200 kB', 200_000, 32],
    ['2 MB', 2_000_000, 8],
  ] as const
).map(([name, promptLength, callers]) => ({
  name: `${name}, ${callers} callers`,
  turn: prompts(jsonRpcV1.send, callers, { chunks: 50, promptLength }),
}));

const ANSWERS: Work[] = (
  [
    [1, 32],
    [200, 4],
    [2000, 4],
    [20_000, 4],
  ] as const
).map(([chunks, callers]) => ({
  name: `${chunks} chunks, ${callers} callers`,
  turn: prompts(jsonRpcV1.stream, callers, { chunks }),
  signalboxOnly: chunks > 200,
}));

/** Holds a whole conversation, and gives the usual time of a turn in its last tenth. */
function conversation(turns: number): Act {
  return async (caller) => {
    const contextId = randomUUID();
    const times: number[] = [];
    for (let earlierTurns = 0; earlierTurns < turns; earlierTurns++)
      times.push(await asking(jsonRpcV1.send, { chunks: 50, earlierTurns }, { contextId })(caller));
    return median(times.slice(-Math.ceil(turns / 10)));
  };
}

const firstToken: Act = async (caller) => {
  await sleep(10);
  const question = questionFor({ chunks: 5 });
  const start = performance.now();
  let waited: number | undefined;
  checkAnswer(question, await jsonRpcV1.stream(caller, question, () => (waited ??= performance.now() - start)));
  return waited;
};

export const SIZES: Scenario[] = [
  {
    id: 'prompt-sizes',
    title: 'Blocking sends by the size of the prompt',
    columns: THROUGHPUT,
    contenders: [...BOTH_DATABASES, 'sdk-sqlite'],
    turnShare: 0.5,
    works: PROMPTS,
    targets: twiceTheSdk(PROMPTS),
  },
  {
    id: 'answer-sizes',
    title: 'Streams by the length of the answer, with no pause between chunks',
    columns: STREAMING,
    contenders: [...BOTH_DATABASES, 'sdk-sqlite'],
    turnShare: 0.5,
    works: ANSWERS,
    targets: twiceTheSdk(ANSWERS),
  },
  {
    id: 'conversations',
    title: 'The last turns of a conversation, one caller',
    columns: ['p50Ms'],
    contenders: BOTH_DATABASES,
    turnShare: 0.25,
    works: [1, 50, 500].map((turns) => ({
      name: `${turns} turns`,
      turn: closedLoop({ callers: 1, act: conversation(turns), opening }),
    })),
    targets: [],
  },
  {
    id: 'first-token',
    title: 'Time to the first token, one caller who rests 10 ms between streams',
    columns: ['p50Ms', 'p99Ms'],
    contenders: [...BOTH_DATABASES, 'sdk-sqlite', 'lean-sdk-sqlite', 'relay'],
    // A server under light load is slow to warm up.
    setups: [{ prepare: (server) => prompts(jsonRpcV1.stream, 8, { chunks: 5 })(server, 3) }],
    works: [{ turn: closedLoop({ callers: 1, act: firstToken }) }],
    targets: ['sdk', 'lean-sdk'].map((sdk) => ({ metric: 'p50Ms', of: 'signalbox', to: `${sdk}-sqlite`, atMost: 1 })),
  },
];
