import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { queryPostgres, onPostgres } from '../support/sql.js';
import { freePort, startPostgres } from '../postgres/throwaway.js';
import { billedFor } from '../routing/helpers.js';
import { Agent, answerOf, say } from '../support/agent.js';
import { spawnSignalbox } from '../support/process.js';
import { cleanUp, KEY, OTHER_KEY, providerSettings, startProvider } from '../support/signalbox.js';
import { eventually } from '../support/waiting.js';
import { stateOf, statesIn, textIn, times } from '../tasks/helpers.js';

/** CHAOS_SEED and CHAOS_ROUNDS give another or a longer run. The seed fixes the faults and the calls, not their timing. */
const SEED = Number(process.env.CHAOS_SEED ?? 20270102);
const ROUNDS = Number(process.env.CHAOS_ROUNDS ?? 1);

const LEASE_MS = 1500;
const BUDGET_MICRODOLLARS = 2000;
const TERMINAL = ['completed', 'failed', 'canceled', 'rejected'];

const chunksFor = (prompt: string) => times(12, (index) => `${prompt}.${index} `);
const wholeAnswerTo = (prompt: string) => chunksFor(prompt).join('');

function randomFrom(seed: number) {
  const draws = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: 20_000 });
  let drawn = 0;
  return (below: number) => draws[drawn++ % draws.length]! % below;
}

async function startCluster() {
  const postgres = await startPostgres();
  cleanUp(() => postgres.remove());
  const provider = await startProvider(({ prompt }) => ({ chunks: chunksFor(prompt), chunkDelayMs: 25 }));
  const settings = {
    providers: [providerSettings('a', provider)],
    keys: [{ id: 'other', secret: OTHER_KEY, budget: { usd: BUDGET_MICRODOLLARS / 1e6 } }],
    cluster: { lease: `${LEASE_MS}ms` },
  };
  const ports = [await freePort(), await freePort(), await freePort()];
  const start = (place: number) => {
    const env = {
      PORT: String(ports[place]),
      DATABASE_URL: postgres.url,
      SIGNALBOX_SECRET: 'one secret for all nodes',
    };
    return spawnSignalbox({ settings, env });
  };
  const nodes = await Promise.all(times(3, start));
  const faults = {
    async kill(place: number) {
      await nodes[place]!.kill();
      nodes[place] = await start(place);
    },
    async pause(place: number, length: number) {
      nodes[place]!.child.kill('SIGSTOP');
      await sleep(length);
      nodes[place]!.child.kill('SIGCONT');
    },
    async restartDatabase() {
      await postgres.crash();
      await sleep(500);
      await postgres.start();
    },
  };
  return {
    provider,
    faults,
    urls: nodes.map(({ url }) => url),
    sql: (text: string) => queryPostgres(postgres.url, text),
  };
}

/** A client behind a load balancer: each call goes to any node, and a failed one is made again. */
class Caller {
  readonly acknowledged = new Map<string, string>();
  readonly streams: { id: string; prompt: string; text: string; states: string[] }[] = [];

  constructor(
    private readonly urls: string[],
    readonly key: string,
    private readonly random: (below: number) => number,
  ) {}

  anyNode() {
    return new Agent(this.urls[this.random(this.urls.length)]!, this.key);
  }

  async work(prompt: string) {
    const params = say(prompt, { max_tokens: 20 });
    const kind = this.random(4);
    if (kind >= 2) return this.stream(prompt, params, kind === 3);
    const configuration = { returnImmediately: kind === 1 };
    const { task } = await eventually(() => this.anyNode().result('SendMessage', { ...params, configuration }), 40_000);
    this.acknowledged.set(task.id, prompt);
    if (kind === 0) return;
    await sleep(this.random(400));
    await this.anyNode()
      .call('CancelTask', { id: task.id })
      .catch(() => undefined);
  }

  /** Resumes on any node until the task ends. One that is `restless` also leaves of its own accord. */
  private async stream(prompt: string, params: object, restless: boolean) {
    const events: any[] = [];
    await eventually(async () => {
      const last = events.at(-1);
      const stream = await (last
        ? this.anyNode().stream('SubscribeToTask', { id: events[0].result.task.id }, { 'last-event-id': last.eventId })
        : this.anyNode().stream('SendStreamingMessage', params));
      for (let event; (event = await stream.next())?.result;) {
        events.push(event);
        this.acknowledged.set(events[0].result.task.id, prompt);
        if (restless && this.random(4) === 0) break;
      }
      stream.close();
      if (events.length === 1 && TERMINAL.includes(statesIn(events)[0]!)) return;
      expect(TERMINAL).toContain(statesIn(events).at(-1));
    }, 40_000);
    this.streams.push({ id: events[0].result.task.id, prompt, text: textIn(events), states: statesIn(events) });
  }
}

onPostgres(describe)('three nodes under load', () => {
  it(
    'keep every promise through kill -9, SIGSTOP and a database restart',
    async () => {
      const { provider, faults, urls, sql } = await startCluster();
      const callers = times(12, (index) => new Caller(urls, index < 4 ? OTHER_KEY : KEY, randomFrom(SEED + index + 1)));
      let running = true;
      const load = Promise.all(
        callers.map(async (caller, index) => {
          for (let count = 0; running; count++) await caller.work(`c${index}n${count}`).then(() => sleep(50));
        }),
      );
      const random = randomFrom(SEED);
      const round = [
        () => faults.kill(random(3)),
        () => faults.pause(random(3), 2 * LEASE_MS + 500),
        () => faults.pause(random(3), LEASE_MS / 2),
        () => faults.restartDatabase(),
      ];
      for (const plan of times(ROUNDS, () => [...round])) {
        while (plan.length > 0) {
          await sleep(LEASE_MS + random(1000));
          await plan.splice(random(plan.length), 1)[0]!();
        }
      }
      await sleep(LEASE_MS);
      running = false;
      await load;
      await eventually(async () =>
        expect(await sql('SELECT id FROM tasks WHERE finished_at IS NULL UNION SELECT id FROM spend_holds')).toEqual(
          [],
        ),
      );

      const endings = await sql(`SELECT id, state, revision, array_agg(number) FILTER
      (WHERE type = 'status' AND body::json ->> 'state' IN ('${TERMINAL.join("', '")}')) AS ends
      FROM tasks JOIN task_events ON task = serial GROUP BY serial`);
      expect(endings.filter(({ ends, revision }) => ends.join() !== String(revision))).toEqual([]);
      const stateById = new Map(endings.map(({ id, state }) => [id, state]));
      // The run proves something only if the faults struck running tasks, and the budget ran out.
      expect(new Set(stateById.values())).toEqual(new Set(TERMINAL));

      for (const caller of callers) {
        for (const [id, prompt] of caller.acknowledged) {
          const task = await eventually(() => caller.anyNode().get(id));
          expectAnswer(prompt, answerOf(task), stateOf(task));
        }
        for (const { id, prompt, text, states } of caller.streams) {
          expectAnswer(prompt, text, stateById.get(id));
          expect(states.filter((state) => TERMINAL.includes(state))).toEqual([stateById.get(id)]);
          expect(states).toEqual([...new Set(states)]);
        }
      }

      const prompts = provider.calls.map(({ prompt }) => prompt);
      expect(prompts).toEqual([...new Set(prompts)]);
      const billed = billedFor(provider.calls.filter(({ prompt }) => /^c[0-3]n/.test(prompt)));
      const [{ charged }] = await sql("SELECT SUM(cost) / 1e6 AS charged FROM spend_totals WHERE owner = 'file:other'");
      expect(Math.max(billed, charged)).toBeLessThanOrEqual(BUDGET_MICRODOLLARS);
    },
    90_000 * ROUNDS,
  );
});

/** Whole if the task completed, and otherwise its start: nothing missing from the middle, and nothing twice. */
function expectAnswer(prompt: string, text: string, state: string) {
  const whole = wholeAnswerTo(prompt);
  expect(text).toBe(state === 'completed' ? whole : whole.slice(0, text.length));
}
