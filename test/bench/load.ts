import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, Pool } from 'undici';
import { answerTo, promptFor, type AnswerShape } from './answers.js';
import { type Beside, type Call, sendMessage, TaskFailed } from './calls.js';
import type { Server } from './contenders.js';
import { databaseWork } from './database-work.js';
import { percentile } from './statistics.js';

/** A closed loop: each caller has one connection, and calls again as soon as it has its answer. */
export interface Load extends AnswerShape {
  call: Call;
  callers: number;
  /** A failed task is counted instead of ending the run. */
  mayFail?: boolean;
}

/** The figures of one round. CPU is in microseconds, and a chunk is one that the provider sent. */
export interface Sample {
  tasksPerSecond: number;
  cpuPerTask: number;
  cpuPerChunk: number;
  p50Ms: number;
  p99Ms: number;
  completedPercent: number;
  /** These are NaN where they do not apply. */
  chunkP50Ms: number;
  chunkP99Ms: number;
  databaseTimePerTask: number;
  walPerTask: number;
  storedPerTask: number;
}

/** Work that a server leaves until just after its replies is charged to its CPU too. */
const SETTLE_MS = 120;
const OVERRUN_LIMIT_MS = 300_000;

/** Starts calls for `seconds`, and measures until the last of them is answered. */
export async function runRound(server: Server, load: Load, seconds: number): Promise<Sample> {
  const connections = Array.from({ length: load.callers }, () => new Client(server.url));
  const beside: Beside = { otherNode: new Pool(server.otherNodeUrl ?? server.url), chunkDelays: [] };
  const hangUp = (reason: Error | null) =>
    Promise.all([...connections, beside.otherNode].map((connection) => connection.destroy(reason)));
  const overrun = setTimeout(() => void hangUp(new Error('The round did not end')), seconds * 1000 + OVERRUN_LIMIT_MS);
  try {
    const workBefore = server.postgresUrl ? await databaseWork(server.postgresUrl) : undefined;
    // Connections on both sides of the server go idle between turns, so they are opened before the clock starts.
    // A subscriber needs a task that is still running.
    const opening = { ...load, chunks: 1, call: load.stamped ? sendMessage : load.call, stamped: false };
    let failed = 0;
    const countFailure = (error: unknown) => {
      if (!load.mayFail || !(error instanceof TaskFailed)) throw error;
      failed++;
    };
    await Promise.all(connections.map((connection) => checkedCall(connection, opening, beside).catch(countFailure)));

    const latencies: number[] = [];
    const cpuBefore = await server.process.cpuMicroseconds();
    const start = performance.now();
    await Promise.all(
      connections.map(async (connection) => {
        do await checkedCall(connection, load, beside).then((latency) => latencies.push(latency), countFailure);
        while (performance.now() - start < seconds * 1000);
      }),
    );
    const elapsedMs = performance.now() - start;
    await sleep(SETTLE_MS);
    const cpuPerTask = ((await server.process.cpuMicroseconds()) - cpuBefore) / latencies.length;

    const workAfter = server.postgresUrl ? await databaseWork(server.postgresUrl) : undefined;
    const workPerTask = (figure) => (workAfter?.[figure] - workBefore?.[figure]) / (latencies.length + load.callers);

    return {
      tasksPerSecond: (latencies.length * 1000) / elapsedMs,
      cpuPerTask,
      cpuPerChunk: cpuPerTask / load.chunks,
      p50Ms: percentile(latencies, 50),
      p99Ms: percentile(latencies, 99),
      completedPercent: (100 * latencies.length) / (latencies.length + failed),
      chunkP50Ms: percentile(beside.chunkDelays, 50),
      chunkP99Ms: percentile(beside.chunkDelays, 99),
      databaseTimePerTask: workPerTask('microseconds'),
      walPerTask: workPerTask('walBytes'),
      storedPerTask: workPerTask('storedBytes'),
    };
  } finally {
    clearTimeout(overrun);
    await hangUp(null);
  }
}

/** Gives the call's latency in milliseconds. */
async function checkedCall(connection: Client, load: Load, beside: Beside): Promise<number> {
  const messageId = randomUUID();
  const prompt = promptFor(messageId, load);
  const start = performance.now();
  const answer = await load.call(connection, messageId, prompt, beside);
  const latency = performance.now() - start;
  if (answer !== answerTo(prompt).chunks.join('')) throw new Error(`Wrong answer to "${prompt}": "${answer}"`);
  return latency;
}
