import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Server } from '../contenders.js';
import { storedBytes } from '../database-work.js';
import { API_KEY, type Caller, type Heard } from '../doors/door.js';
import { call, events, jsonRpcV1, rpcV1, said, wrapped } from '../doors/http.js';
import { asking, checkAnswer, prompts, questionFor, runCalls, type Turn, withCallers } from '../load.js';
import { oneProviderWith } from './configs.js';
import { BOTH_DATABASES, type Scenario, type Target } from './scenario.js';

const MEGABYTE = 1e6;
const OPENED_AT_ONCE = 200;
const ENDLESS = { chunks: 5, manner: 'endless' } as const;

/** So that the young generation and the compiled code are at their full size before memory is read. */
const prepare = (server: Server) => prompts(jsonRpcV1.stream, 128, { chunks: 20 })(server, 3);

/** Reads until it has seen `awaited`, and then no more. A bare socket, as thousands share the callers' process. */
async function openStream({ url }: Server, method: string, params: object, awaited: string): Promise<Socket> {
  const { host, hostname, port } = new URL(url);
  const body = JSON.stringify(rpcV1(method, params)[1]);
  const socket = connect(Number(port), hostname);
  socket.write(
    `POST /a2a HTTP/1.1\r\nHost: ${host}\r\nAuthorization: Bearer ${API_KEY}\r\nA2A-Version: 1.0\r\n` +
      `Content-Type: application/json\r\nContent-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`,
  );
  let heard = '';
  while (!heard.includes(awaited)) {
    await once(socket, 'readable', { signal: AbortSignal.timeout(30_000) });
    heard += socket.read() ?? '';
  }
  return socket;
}

async function startTask(caller: Caller, question = questionFor(ENDLESS)): Promise<string> {
  const params = { ...said(question), configuration: { returnImmediately: true } };
  return (await call(caller, rpcV1('SendMessage', params))).task.id;
}

async function costOfStreams(server: Server, count: number, open: (index: number) => Promise<Socket>) {
  const before = await server.process.read('residentBytes');
  const sockets: Socket[] = [];
  while (sockets.length < count) {
    const first = sockets.length;
    sockets.push(...(await Promise.all(Array.from({ length: OPENED_AT_ONCE }, (_, index) => open(first + index)))));
  }
  await sleep(1000);
  const kilobytesPerStream = ((await server.process.read('residentBytes')) - before) / count / 1000;
  for (const socket of sockets) socket.destroy();
  return { kilobytesPerStream };
}

const subscribers: Turn = (server) =>
  withCallers(server, { callers: 100 }, async (callers) => {
    const ids = await Promise.all(callers.map((caller) => startTask(caller)));
    return costOfStreams(server, 10_000, (index) =>
      openStream(server, 'SubscribeToTask', { id: ids[index % ids.length] }, '.4 '),
    );
  });

/** Each takes two sockets, and 20,000 is a common limit on a process's open files. */
const ownTasks: Turn = (server) =>
  costOfStreams(server, 9600, () => openStream(server, 'SendStreamingMessage', said(questionFor(ENDLESS)), '.4 '));

const STREAMS = { '10,000 subscribers to 100 tasks': subscribers, '9,600 tasks and provider calls': ownTasks };

const LONG_ANSWER = { chunks: 200, chunkLength: 50_000, chunkDelayMs: 10, manner: 'endless' } as const;

/** One more reader takes the whole answer, whose task then goes on working. */
function stalledReaders(early: number, late: number): Turn {
  return (server) =>
    withCallers(server, { callers: 1 }, async ([caller]) => {
      const question = questionFor(LONG_ANSWER);
      const id = await startTask(caller!, question);
      const stall = (length: number) =>
        Promise.all(Array.from({ length }, () => openStream(server, 'SubscribeToTask', { id }, 'data: ')));
      const sockets = await stall(early);
      const answer = await new Promise<string>((resolve, reject) => {
        let heard = '';
        const hear = ({ text }: Heard) =>
          (heard += text).length >= LONG_ANSWER.chunks * LONG_ANSWER.chunkLength && resolve(heard);
        events(caller!, rpcV1('SubscribeToTask', { id }), wrapped)(hear).catch(reject);
      });
      checkAnswer(question, answer);
      sockets.push(...(await stall(late)));
      await sleep(1000);
      const peakMegabytes = (await server.process.read('peakResidentBytes')) / MEGABYTE;
      for (const socket of sockets) socket.destroy();
      return { peakMegabytes };
    });
}

const READERS = {
  'none stalled': stalledReaders(0, 0),
  '30 from the start': stalledReaders(30, 0),
  '30 who come at the end': stalledReaders(0, 30),
};

const stopAtOnce = [{ config: oneProviderWith({ tasks: { shutdownGrace: '1ms' } }) }];

/** Each turn gets a new process, as memory once taken is not given back. */
function inNewProcesses(turns: Record<string, Turn>): Scenario['lastly'] {
  return Object.entries(turns).map(([name, turn]) => ({
    name,
    async turn(server, seconds) {
      await server.restart();
      await prepare(server);
      return turn(server, seconds);
    },
  }));
}

const SOAK_STEPS = [1, 2, 3, 4, 5].map((step) => `${step}00,000 tasks`);

const soakStep: Turn = async (server) => {
  await server.process.read('longestStallMs');
  const sample = await runCalls(server, { callers: 256, act: asking(jsonRpcV1.send, { chunks: 50 }) }, 100_000);
  return {
    ...sample,
    longestStallMs: await server.process.read('longestStallMs'),
    residentMegabytes: (await server.process.read('residentBytes')) / MEGABYTE,
    storedMegabytes: (await storedBytes(server.databaseUrl!)) / MEGABYTE,
  };
};

export const MEMORY: Scenario[] = [
  {
    id: 'open-streams',
    title: 'Resident memory added by open streams',
    columns: ['kilobytesPerStream'],
    contenders: BOTH_DATABASES,
    setups: stopAtOnce,
    lastly: inNewProcesses(STREAMS),
    targets: BOTH_DATABASES.flatMap((contender) =>
      Object.keys(STREAMS).map((name) => ({ metric: 'kilobytesPerStream', of: `${contender}/${name}`, atMost: 40 })),
    ),
  },
  {
    id: 'stalled-readers',
    title: 'Readers who take nothing of a 10 MB answer',
    columns: ['peakMegabytes'],
    contenders: BOTH_DATABASES,
    setups: stopAtOnce,
    lastly: inNewProcesses(READERS),
    targets: BOTH_DATABASES.flatMap((contender) =>
      Object.keys(READERS)
        .slice(1)
        .map((name) => ({
          metric: 'peakMegabytes',
          of: `${contender}/${name}`,
          beyond: `${contender}/none stalled`,
          atMost: 60,
        })),
    ),
  },
  ...BOTH_DATABASES.map((contender): Scenario => ({
    id: contender === 'signalbox' ? 'soak-sqlite' : 'soak-postgres',
    title: `A soak by 256 callers, with tasks purged after 5 s (${contender})`,
    columns: ['perSecond', 'p99Ms', 'residentMegabytes', 'storedMegabytes', 'longestStallMs'],
    contenders: [contender],
    setups: [{ config: oneProviderWith({ tasks: { retention: '5s', sweepEvery: '1s' } }) }],
    lastly: SOAK_STEPS.map((name) => ({ name, turn: soakStep })),
    targets: [
      // Level, taken as within a tenth of what it was 200,000 tasks before.
      ...(['residentMegabytes', 'storedMegabytes'] as const).map((metric): Target => ({
        metric,
        of: `${contender}/${SOAK_STEPS[4]}`,
        to: `${contender}/${SOAK_STEPS[2]}`,
        atMost: 1.1,
      })),
      ...SOAK_STEPS.map((name): Target => ({ metric: 'longestStallMs', of: `${contender}/${name}`, atMost: 100 })),
    ],
  })),
];
