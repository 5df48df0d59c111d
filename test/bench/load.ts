import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from 'undici';
import { answerTo, promptFor, type AnswerShape } from './answers.js';
import type { Server } from './contenders.js';
import { API_KEY, type Ask, type Caller, type Question, TaskFailed } from './doors/door.js';
import type { Sample } from './sample.js';
import { percentile } from './statistics.js';

/** One turn of one server. */
export type Turn = (server: Server, seconds: number) => Promise<Sample>;

/** Makes one call and checks its reply. It may give the time that is to count in place of its whole length. */
export type Act = (caller: Caller) => Promise<number> | Promise<void>;

/** A closed loop: each caller has one connection, and calls again as soon as it has its answer. */
export interface Load {
  callers: number;
  act: Act;
  /** Opens the connections before the clock starts. Default: `act`. */
  opening?: Act;
  /** Default: the agent key. */
  keyOf?: (caller: number) => string | Promise<string>;
  /** A failed task is counted instead of ending the run. */
  mayFail?: boolean;
}

/** Work that a server leaves until just after its replies is charged to its CPU too. */
const SETTLE_MS = 120;
const OVERRUN_LIMIT_MS = 1_800_000;

/** Starts calls for `seconds`. */
export function closedLoop(load: Load): Turn {
  return (server, seconds) => run(server, load, (_started, elapsedMs) => elapsedMs < seconds * 1000);
}

/** Makes `count` calls in all, of which `count` must leave each caller two. */
export function runCalls(server: Server, load: Load, count: number): Promise<Sample> {
  return run(server, load, (started) => started < count - load.callers);
}

export async function withCallers<T>(
  server: Server,
  { callers: count, keyOf = () => API_KEY }: Pick<Load, 'callers' | 'keyOf'>,
  work: (callers: Caller[]) => Promise<T>,
): Promise<T> {
  const keys = await Promise.all(Array.from({ length: count }, async (_, index) => keyOf(index)));
  const callers = keys.map((key) => ({ server, key, connection: new Client(server.url) }));
  const hangUp = (reason: Error | null) => Promise.all(callers.map(({ connection }) => connection.destroy(reason)));
  const overrun = setTimeout(() => void hangUp(new Error('The turn did not end')), OVERRUN_LIMIT_MS);
  try {
    return await work(callers);
  } finally {
    clearTimeout(overrun);
    await hangUp(null);
  }
}

/** Measures until the last call is answered. */
function run(server: Server, load: Load, goesOn: (started: number, elapsedMs: number) => boolean): Promise<Sample> {
  return withCallers(server, load, async (callers) => {
    let failed = 0;
    const countFailure = (error: unknown) => {
      if (!load.mayFail || !(error instanceof TaskFailed)) throw error;
      failed++;
    };
    await Promise.all(callers.map((caller) => (load.opening ?? load.act)(caller).catch(countFailure)));

    const latencies: number[] = [];
    const cpuBefore = await server.process.read('cpuMicroseconds');
    const start = performance.now();
    let started = 0;
    const timed = async (caller: Caller) => {
      started++;
      const begun = performance.now();
      latencies.push((await load.act(caller)) ?? performance.now() - begun);
    };
    await Promise.all(
      callers.map(async (caller) => {
        do await timed(caller).catch(countFailure);
        while (goesOn(started, performance.now() - start));
      }),
    );
    const elapsedMs = performance.now() - start;
    await sleep(SETTLE_MS);
    return {
      perSecond: (latencies.length * 1000) / elapsedMs,
      cpuPerCall: ((await server.process.read('cpuMicroseconds')) - cpuBefore) / latencies.length,
      p50Ms: percentile(latencies, 50),
      p99Ms: percentile(latencies, 99),
      completedPercent: (100 * latencies.length) / (latencies.length + failed),
    };
  });
}

export function questionFor(shape: AnswerShape, more?: Partial<Question>): Question {
  const messageId = randomUUID();
  return { messageId, text: promptFor(messageId, shape), ...more };
}

export function checkAnswer({ text }: Question, answer: string): void {
  if (answer !== answerTo(text).chunks.join(''))
    throw new Error(`Wrong answer to "${text.slice(0, 200)}": "${answer.slice(0, 200)}"`);
}

/** Asks something new, and gives the time that the answer took. */
export function asking(ask: Ask, shape: AnswerShape, more?: Partial<Question>): (caller: Caller) => Promise<number> {
  return async (caller) => {
    const question = questionFor(shape, more);
    const start = performance.now();
    const answer = await ask(caller, question);
    const latency = performance.now() - start;
    checkAnswer(question, answer);
    return latency;
  };
}

/** Callers who each ask for answers of one shape. */
export function prompts(ask: Ask, callers: number, shape: AnswerShape, more?: Partial<Load>): Turn {
  const turn = closedLoop({ callers, act: asking(ask, shape), opening: asking(ask, { chunks: 1 }), ...more });
  return async (server, seconds) => {
    const sample = await turn(server, seconds);
    return { ...sample, cpuPerChunk: sample.cpuPerCall! / shape.chunks };
  };
}
