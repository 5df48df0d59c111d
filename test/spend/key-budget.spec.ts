import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { dayOf, firstDayOfMonth } from '../../src/common/calendar.js';
import { DAY } from '../../src/common/time-units.js';
import { Budgets } from '../../src/spend/budgets.js';
import type { SimulatedReply } from '../../src/testing/index.js';
import {
  answers,
  billedFor,
  holdsIn,
  keyBudget,
  ledgerIn,
  never,
  rambles,
  startRouter,
  words,
} from '../routing/helpers.js';
import { Agent, statusTextOf } from '../support/agent.js';
import { spawnSignalbox } from '../support/process.js';
import { OTHER_KEY, PRICE, providerSettings, startProvider, startSignalbox } from '../support/signalbox.js';
import { query } from '../support/sql.js';
import { eventually, gate } from '../support/waiting.js';
import { movableClock, stateOf, times } from '../tasks/helpers.js';

const budgeted = (usd: number, per?: string) => ({ settings: keyBudget(OTHER_KEY, usd, per) });
const total = (rows) => rows.reduce((sum, { cost }) => sum + cost, 0);

/** The worst case of `hi` with this cap is 226 microdollars. */
const CAPPED = { max_tokens: 100 };

describe("a key's budget", () => {
  it('admits only the calls whose worst case it covers, when 50 arrive at once', async () => {
    const replies = gate();
    const { other, agent, a, folder } = await startRouter(
      { a: () => replies.opened.then(() => ({ chunks: words(500) })) },
      budgeted(0.0007),
    );
    const states: string[] = [];
    const sends = times(50, async () => states.push(stateOf(await other.send('hi', CAPPED))));
    await eventually(() => expect(states).toEqual(times(47, () => 'rejected')));
    replies.open();
    await Promise.all(sends);

    expect(a.callCount).toBe(3);
    expect(total(await ledgerIn(folder))).toBe(billedFor(a.calls));
    expect(billedFor(a.calls)).toBeLessThanOrEqual(700);
    expect(stateOf(await agent.send('hi'))).toBe('completed');
  });

  it('runs uncapped calls side by side, each capped at what was reserved, at the rate of its tier', async () => {
    const price = { ...PRICE, tiers: [{ above: 1000, input: 10, output: 20 }] };
    const { other, a, folder } = await startRouter({ a: [never, { models: [{ id: 'm', price }] }] }, budgeted(10));
    for (const [index, prompt] of ['hi', 'hi', words(2000).join('')].entries()) {
      await other.start(prompt);
      await a.waitForCalls(index + 1);
    }
    const holds = (await holdsIn(folder)).sort((x, y) => x.cost - y.cost);

    expect(holds.map(({ output }) => output)).toEqual(a.calls.map(({ maxTokens }) => maxTokens));
    expect(holds.map(({ cost }) => cost)).toEqual([26 + 8192 * 2, 26 + 8192 * 2, 8024 * 10 + 8192 * 20]);
  });

  it('of 0 names no time to try again', async () => {
    const { other } = await startRouter({ a: answers }, budgeted(0));
    const task = await other.send('hi');
    expect([stateOf(task), task.metadata.retry_after_ms]).toEqual(['rejected', undefined]);
  });

  it.each([
    ['day', 1],
    ['month', 0],
  ])('for a %s lasts through restarts, and is renewed on the calendar boundary', async (per, daysIntoMonth) => {
    const pass = movableClock();
    const boundary = (firstDayOfMonth(dayOf(Date.now()), 2) + daysIntoMonth) * DAY;
    const moveTo = (time: number) => pass(time - Date.now());
    moveTo(boundary - (per === 'day' ? 0.9 : 9) * DAY);
    const { other, stop, folder, settings } = await startRouter({ a: rambles }, budgeted(0.00025, per));
    await other.send('hi', CAPPED);
    await stop();

    moveTo(boundary - 3_600_000);
    const before = await startSignalbox({ folder, settings });
    const refused = await before.other.send('hi', CAPPED);
    expect(statusTextOf(refused)).toContain(`resets at ${new Date(boundary).toISOString()}`);
    expect(refused.metadata.retry_after_ms / 3_600_000).toBeCloseTo(1, 1);
    await before.close();

    moveTo(boundary);
    const after = await startSignalbox({ folder, settings });
    const state = async () => stateOf(await after.other.send('hi', CAPPED));
    expect([await state(), await state()]).toEqual(['completed', 'rejected']);
    pass(31 * DAY);
    expect(await state()).toBe('completed');
  });

  it('charges the worst case of calls that a kill -9 left open, once, and frees the rest', async () => {
    const provider = await startProvider(never);
    const settings = { providers: [providerSettings('a', provider)], ...keyBudget(OTHER_KEY, 0.0007) };
    const killed = await spawnSignalbox({ settings });
    await Promise.all(times(2, () => new Agent(killed.url, OTHER_KEY).start('hi', CAPPED)));
    await provider.waitForCalls(2);
    await killed.crash();

    const { folder } = killed;
    await (await startSignalbox({ folder, settings })).close();
    const { other } = await startSignalbox({ folder, settings });
    expect(await ledgerIn(folder)).toMatchObject(times(2, () => ({ cost: 226, estimated: 1 })));
    expect(await holdsIn(folder)).toEqual([]);

    provider.script = rambles;
    expect((await other.send('hi', CAPPED)).metadata.usage.output_tokens).toBe(100);
    expect(stateOf(await other.send('hi', CAPPED))).toBe('rejected');
    expect(provider.callCount).toBe(3);
  });

  it('holds under any mix of concurrent calls, cancels and failures', async () => {
    const fates: Record<string, SimulatedReply> = {
      finish: {},
      silent: { usage: false },
      refuse: { error: { status: 503 } },
      cut: { end: 'close' },
      hang: { end: 'hang' },
    };
    const call = fc.record({
      fate: fc.constantFrom(...Object.keys(fates)),
      length: fc.nat(150),
      max_tokens: fc.option(fc.integer({ min: 1, max: 120 }), { nil: undefined }),
      cancel: fc.boolean(),
    });
    const waves = fc.array(fc.array(call, { minLength: 4, maxLength: 12 }), { minLength: 2, maxLength: 3 });
    const script = ({ prompt }) => {
      const [fate, length] = prompt.split(' ');
      return { chunks: words(Number(length)), ...fates[fate] };
    };

    const property = fc.asyncProperty(fc.integer({ min: 500, max: 8000 }), waves, async (limit, plan) => {
      const settings = { ...keyBudget(OTHER_KEY, limit / 1e6), routing: { breaker: { failures: 1000 } } };
      const { other, a, b, app, folder, stop } = await startRouter({ a: script, b: script }, { settings });
      const tasks: any[] = [];
      for (const wave of plan) {
        const sent = wave.map(async ({ fate, length, max_tokens, cancel }) => {
          const [prompt, options] = [`${fate} ${length}`, { combo: 'all', max_tokens }];
          if (!cancel && fate !== 'hang') return other.send(prompt, options);
          const { id } = await other.start(prompt, options);
          await other.get(id);
          await other.call('CancelTask', { id });
          return other.get(id);
        });
        tasks.push(...(await Promise.all(sent)));
      }
      const rows = await ledgerIn(folder);
      const calls = [...a.calls, ...b.calls];
      const caller: any = { id: (await ownersIn(folder))[0], budget: { usd: limit / 1e6, per: 'month' } };

      await app.get(Budgets).refresh(caller);
      expect(app.get(Budgets).standing(caller)).toMatchObject({ held: 0n, spent: BigInt(total(rows) * 1e6) });
      expect(await holdsIn(folder)).toEqual([]);
      expect(total(rows)).toBeLessThanOrEqual(limit);
      expect(tasks.reduce((sum, { metadata }) => sum + (metadata?.cost_envelope.actual ?? 0), 0)).toBeCloseTo(
        total(rows) / 1e6,
        9,
      );
      const bills = calls.map((one) => billedFor([one]));
      for (const { cost } of rows.filter(({ estimated }) => !estimated)) {
        expect(bills).toContain(cost);
        bills.splice(bills.indexOf(cost), 1);
      }
      await stop();
    });
    await fc.assert(property, { seed: 11, numRuns: 8, endOnFailure: true });
  });
});

async function ownersIn(folder: string) {
  return (await query(folder, 'SELECT DISTINCT owner FROM tasks')).map(({ owner }) => owner);
}
