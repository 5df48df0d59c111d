import { describe, expect, it } from '@jest/globals';
import { dayOf } from '../../src/common/calendar.js';
import { DAY } from '../../src/common/time-units.js';
import { complete } from '../../src/index.js';
import { Budgets } from '../../src/spend/budgets.js';
import { answers, keyBudget, refuses, startRouter } from '../routing/helpers.js';
import { answerOf } from '../support/agent.js';
import { OTHER_KEY, startSignalbox, startWithProvider } from '../support/signalbox.js';
import { eventually, gate } from '../support/waiting.js';
import { MINUTE, movableClock, startPuppet, stateOf } from '../tasks/helpers.js';

describe('a clock that is set back', () => {
  it('keeps no provider out for longer', async () => {
    const move = movableClock();
    const { routesOf, send, a, b } = await startRouter(
      {
        a: refuses(500),
        b: refuses(429, {}, { 'retry-after': '20' }),
        c: [answers, { limits: { requestsPerMinute: 1 } }],
      },
      { settings: { routing: { breaker: { failures: 1 } } } },
    );
    expect(await routesOf(1)).toEqual(['c']);
    expect(stateOf(await send())).not.toBe('completed');
    a.script = b.script = answers;
    move(-60 * MINUTE);
    await eventually(async () => expect(await routesOf(1)).toEqual(['a']), 5000);
    expect(stateOf(await send({ model: 'c/m' }))).not.toBe('completed');
    move(MINUTE);
    for (const model of ['b/m', 'c/m']) expect(answerOf(await send({ model }))).toBe('fine');
  });

  it('loses no task, across a restart too', async () => {
    const move = movableClock();
    const first = await startPuppet();
    const before = await first.begin('before');
    move(-400 * DAY);
    const after = await first.begin('after');
    for (const { finish } of [before, after]) finish(complete());
    await first.close();
    const { agent } = await startPuppet({ folder: first.folder });
    expect((await agent.result('ListTasks', {})).tasks.map(stateOf)).toEqual(['completed', 'completed']);
  });
});

describe('a clock that jumps ahead', () => {
  it('does not cut off a provider call', async () => {
    const [move, answer] = [movableClock(), gate()];
    const { agent, provider } = await startWithProvider(() => answer.opened.then(() => ({ text: 'fine' })));
    const { id } = await agent.start('hi');
    await provider.waitForCalls(1);
    move(400 * DAY);
    expect(stateOf(await agent.get(id))).toBe('working');
    answer.open();
    await eventually(async () => expect(answerOf(await agent.get(id))).toBe('fine'));
  });

  it('and is corrected neither stops a budget from renewing nor lets each restart renew it', async () => {
    const move = movableClock();
    const first = await startWithProvider(answers, { settings: keyBudget(OTHER_KEY, 1, 'day') });
    const standingIn = async ({ app }) => {
      const caller: any = { id: 'file:other', budget: { usd: 1, per: 'day' } };
      await app.get(Budgets).refresh(caller);
      return app.get(Budgets).standing(caller);
    };
    move(400 * DAY);
    await first.other.send('hi');
    move(-400 * DAY);
    await first.other.send('hi');
    const { spent, resetAt } = await standingIn(first);
    expect(spent).toBeGreaterThan(0n);
    expect(resetAt).toBe((dayOf(Date.now()) + 1) * DAY);

    await first.close();
    const second = await startSignalbox({ folder: first.folder, settings: first.settings });
    expect(await standingIn(second)).toMatchObject({ spent, resetAt });
  });
});
