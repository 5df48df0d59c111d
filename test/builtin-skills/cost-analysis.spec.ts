import { describe, expect, it } from '@jest/globals';
import { fromUsd } from '../../src/common/money.js';
import { DAY } from '../../src/common/time-units.js';
import { Database } from '../../src/database/database.js';
import { settling } from '../../src/spend/charges.js';
import { Agent } from '../support/agent.js';
import { ADMIN_KEY, PRICE, providerSettings, startProvider, startSignalbox } from '../support/signalbox.js';
import { ask } from './ask.js';

const skill = 'cost-analysis';

async function startOn(models: object[]) {
  const provider = await startProvider(() => ({ text: 'Hi', usage: { inputTokens: 100, outputTokens: 50 } }));
  return startSignalbox({ settings: { providers: [providerSettings('a', provider, { models })] } });
}

describe('cost-analysis', () => {
  const dear = { id: 'dear', price: { input: 10, output: 20 } };
  const cheap = { id: 'cheap', price: PRICE };

  it('estimates the whole conversation on each model that can take it', async () => {
    const { agent } = await startOn([{ id: 'x|*y*' }, dear, cheap, { id: 'tiny', price: PRICE, contextWindow: 50 }]);
    const messages = [
      { role: 'system', content: 'word '.repeat(1000) },
      { role: 'user', content: 'Estimate this' },
    ];
    const { artifacts, metadata } = await agent.result('message/send', {
      skill,
      messages,
      metadata: { max_tokens: 10 },
    });
    const { inputTokens, models, skipped } = metadata.estimate;
    expect(inputTokens).toBeGreaterThan(1000);
    expect(inputTokens).toBeLessThan(1200);
    expect(models).toMatchObject([
      { model: 'a/cheap', outputTokens: 10, cost: (inputTokens + 20) / 1e6 },
      { model: 'a/dear', cost: (inputTokens + 20) / 1e5 },
      { model: 'a/x|*y*', cost: null, maxCost: null },
    ]);
    expect(models[0].maxCost).toBeGreaterThan(models[0].cost);
    expect(skipped).toEqual([{ model: 'a/tiny', reason: 'context_too_small' }]);
    expect(artifacts[0].content).toContain(String.raw`| a/x\|\*y\* | 10 | unknown | unknown |`);
    expect((await ask(agent, skill, 'Hello', { model: 'dear', budget: 0 })).estimate).toMatchObject({
      models: [],
      skipped: [{ model: 'a/dear', reason: 'over_budget' }],
    });
  });

  it('shows an agent its own spend and an admin all, and never takes an unknown price for free', async () => {
    const { url, agent, other } = await startOn([cheap, dear, { id: 'unpriced' }]);
    for (const model of ['cheap', 'dear']) await agent.send('Hello', { model });
    await other.send('Hello', { model: 'unpriced' });
    expect(await ask(agent, skill, 'Spend')).toMatchObject({
      scope: 'own',
      totalCost: 0.0022,
      totalRequests: 2,
      providerCosts: [{ id: 'a', requests: 2, cost: 0.0022, tokens: 300 }],
      modelCosts: [
        { id: 'a/dear', cost: 0.002 },
        { id: 'a/cheap', cost: 0.0002 },
      ],
      savings: ['The tokens that cost $0.002 on a/dear would cost about $0.0002 on a/cheap.'],
    });
    expect(await ask(other, skill, 'Spend')).toMatchObject({
      text: expect.stringContaining('1 call. Cost: unknown.'),
      totalCost: null,
      modelCosts: [{ id: 'a/unpriced', cost: null }],
    });
    expect(await ask(new Agent(url, ADMIN_KEY), skill, 'Spend')).toMatchObject({
      scope: 'all',
      totalCost: null,
      pricedCost: 0.0022,
      totalRequests: 3,
      unpricedRequests: 1,
    });
  });

  it('takes the range from the option, or else from whole words', async () => {
    const { app, agent } = await startOn([cheap]);
    const payment = { task: 0, owner: 'env:agent', provider: 'a', model: 'cheap' };
    const bill = { inputTokens: 1, outputTokens: 1, cost: fromUsd(1), estimated: false };
    for (const daysAgo of [0, 1, 6, 7, 29, 30, 89, 90]) {
      await app.get(Database).commit(settling(undefined, payment, bill, Date.now() - daysAgo * DAY));
    }
    expect(await ask(agent, skill, 'And today?')).toMatchObject({ range: '1d', totalCost: 1 });
    expect(await ask(agent, skill, 'This Week')).toMatchObject({ range: '7d', totalCost: 3 });
    expect(await ask(agent, skill, 'At headquarters')).toMatchObject({ range: '30d', totalCost: 5 });
    expect(await ask(agent, skill, 'Today', { range: '90d' })).toMatchObject({ range: '90d', totalCost: 7 });
    expect((await ask(agent, skill, 'This year')).from).toBe(`${new Date().getUTCFullYear()}-01-01T00:00:00.000Z`);
  });
});
