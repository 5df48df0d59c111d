import { describe, expect, it } from '@jest/globals';
import { countTokens as cl100k } from 'gpt-tokenizer/encoding/cl100k_base';
import { countTokens as o200k } from 'gpt-tokenizer/encoding/o200k_base';
import { askForInput, complete } from '../../src/index.js';
import { TokenCounter } from '../../src/routing/tokens/token-counter.js';
import {
  answers,
  billedFor,
  holdsIn,
  ledgerIn,
  never,
  rambles,
  routingSkill,
  startRouter,
  words,
} from '../routing/helpers.js';
import { say, statusTextOf } from '../support/agent.js';
import { PRICE, startSignalbox } from '../support/signalbox.js';
import { stateOf, times } from '../tasks/helpers.js';

const priced = (price: object | undefined) => ({ models: [{ id: 'm', price }] });
const IMAGE = { parts: [{ raw: 'AAAA', mediaType: 'image/png' }] };

describe("a task's budget", () => {
  it('rejects what cannot fit, with no provider call, and cuts what can to size', async () => {
    const { send, a } = await startRouter({ a: rambles });
    const refused = await send({ budget: 0.00001 });
    expect([stateOf(refused), a.callCount]).toEqual(['rejected', 0]);
    expect(refused.metadata).toMatchObject({
      policy_verdict: { allowed: false, reason: expect.stringContaining('the budget of $0.00001') },
      cost_envelope: { actual: 0 },
    });

    const { metadata } = await send({ budget: 0.0001, max_tokens: 5000 });
    expect(metadata.finish_reason).toBe('length');
    expect(metadata.cost_envelope.actual).toBe(billedFor(a.calls) / 1e6);
    expect(metadata.cost_envelope.actual).toBeLessThanOrEqual(0.0001);
  });

  it('of 0 allows only a free model, and leaves its answer whole', async () => {
    const { send, c } = await startRouter({
      a: answers,
      b: [answers, priced(undefined)],
      c: [answers, priced({ input: 0, output: 0 })],
    });
    expect((await send({ budget: 0 })).metadata).toMatchObject({ route: { provider: 'c' } });
    expect(c.calls[0]!.maxTokens).toBeUndefined();
  });

  it('never takes an unknown price for free', async () => {
    const { send, folder } = await startRouter({ a: [answers, priced(undefined)] });
    expect(statusTextOf(await send({ budget: 100 }))).toContain('its price is unknown');
    expect((await send()).metadata.cost_envelope).toMatchObject({ estimated: null, actual: null });
    expect(await ledgerIn(folder)).toMatchObject([{ cost: null }]);
  });

  it('skips a model whose reasoning no cap bounds', async () => {
    const { send, a } = await startRouter({ a: [answers, { preset: 'xai' }] });
    expect(statusTextOf(await send({ budget: 100 }))).toContain('no cap bounds its reasoning');
    expect([stateOf(await send()), a.callCount]).toEqual(['completed', 1]);
  });

  it('cuts off a provider that ignores its cap', async () => {
    const frame = 'data: {"choices":[{"delta":{"content":"word "}}]}\n\n';
    const { send, a } = await startRouter({ a: () => ({ raw: { body: frame.repeat(500) }, end: 'hang' }), b: answers });
    expect((await send({ budget: 1, max_tokens: 20 })).metadata.finish_reason).toBe('length');
    await a.calls[0]!.closed;
  });

  it('covers all the calls and turns of the task, across a restart', async () => {
    const skills = [
      routingSkill(async (ask) => {
        await ask({ max_tokens: 100 });
        await ask({ max_tokens: 100 });
        return askForInput('More?');
      }),
    ];
    const { send, a, stop, folder, settings } = await startRouter({ a: rambles }, { skills });
    const first = await send({ skill: 'custom', budget: 0.0006 });
    expect(first.metadata.cost_envelope.actual).toBe(0.000402);
    await stop();

    const { agent } = await startSignalbox({ folder, settings, skills });
    const second = await agent.send('hi', undefined, { taskId: first.id });
    expect([stateOf(second), a.callCount]).toEqual(['rejected', 3]);
    expect(second.metadata.cost_envelope.actual).toBe(billedFor(a.calls) / 1e6);
    expect(billedFor(a.calls)).toBeLessThanOrEqual(600);
  });

  it.each([
    [0, undefined],
    [0, 1],
    [1, 0],
  ])('of %s holds beside a budget of %s on the call', async (budget, ofCall) => {
    const skills = [routingSkill((ask) => ask({ budget: ofCall }).then(() => complete()))];
    const { send, a } = await startRouter({ a: answers }, { skills });
    expect([stateOf(await send({ skill: 'custom', budget })), a.callCount]).toEqual(['rejected', 0]);
  });

  it('has parallel calls wait for money that another holds, until the task ends', async () => {
    const skills = [routingSkill((ask) => Promise.all(times(3, () => ask())).then(() => complete()))];
    const { agent, send, a, folder } = await startRouter({ a: answers }, { skills });
    const options = { skill: 'custom', budget: 0.001 };
    expect([stateOf(await send(options)), a.callCount]).toEqual(['completed', 3]);

    a.script = never;
    const { id } = await agent.start('hi', options);
    await a.waitForCalls(4);
    await agent.result('CancelTask', { id });
    a.script = answers;
    await send();
    expect([a.callCount, await holdsIn(folder)]).toEqual([5, []]);
  });
});

describe('the size of a prompt', () => {
  const prompts = {
    small: 'Say hello',
    long: 'The quick brown fox jumps over the lazy dog. '.repeat(2000),
    chinese: '今天天气很好，我们一起去公园散步吧。'.repeat(300),
    russian: 'Сегодня хорошая погода, и мы идём гулять в парк. '.repeat(300),
    code: 'for (let i = 0; i < n; i++) {\n  total += items[i].price;\n}\n'.repeat(300),
    digits: times(3000, (index) => index * 7919).join(''),
    'spaced digits': times(3000, (index) => index % 10).join(' '),
  };

  it.each([
    ['m', cl100k, 6],
    ['gpt-4o', o200k, 2],
  ])('neither refuses what clearly fits nor overspends, on model %s', async (id, count, margin) => {
    const { agent } = await startRouter(
      {
        a: [
          ({ prompt }) => ({ chunks: words(8192), usage: { inputTokens: count(prompt) + 7 } }),
          { models: [{ id, price: PRICE }] },
        ],
      },
      { settings: { combos: [] } },
    );
    for (const [kind, prompt] of Object.entries(prompts)) {
      const states: string[] = [];
      for (const factor of [0.5, 1, 1.5, margin]) {
        const budget = ((count(prompt) + 50) * factor) / 1e6;
        const task = await agent.send(prompt, { budget });
        states.push(stateOf(task));
        expect(task.metadata.cost_envelope.actual).toBeLessThanOrEqual(budget);
      }
      expect([kind, states[0], states.at(-1)]).toEqual([kind, 'rejected', 'completed']);
    }
  });

  it('allows for an image, and one large bill for an image costs later prompts nothing', async () => {
    const { agent, send, a } = await startRouter({ a: () => ({ text: 'cat', usage: { inputTokens: 1500 } }) });
    expect(stateOf(await agent.send('', { budget: 0.001 }, IMAGE))).toBe('rejected');
    expect(stateOf(await agent.send('', { budget: 0.01 }, IMAGE))).toBe('completed');

    a.script = () => ({ text: 'cat', usage: { inputTokens: 200_000 } });
    await agent.send('', {}, IMAGE);
    a.script = answers;
    expect(stateOf(await send({ budget: 0.001 }))).toBe('completed');
  });

  it('allows for a prompt that the provider adds, once a bill has shown it', async () => {
    const { send } = await startRouter({ a: () => ({ chunks: words(2000), usage: { inputTokens: 500 } }) });
    await send();
    expect((await send({ budget: 0.001 })).metadata.cost_envelope.actual).toBe(0.001);
  });

  it('recovers from one odd bill', async () => {
    const { send, routesOf, a } = await startRouter({ a: () => ({ text: 'odd', usage: { inputTokens: 60_000 } }) });
    await send();
    expect(stateOf(await send({ budget: 0.01 }))).toBe('rejected');
    a.script = answers;
    await routesOf(3);
    expect(stateOf(await send({ budget: 0.01 }))).toBe('completed');
  });

  it('is counted without holding up other requests, or the counting of theirs', async () => {
    const { app, send } = await startRouter({ a: answers });
    let counted = false;
    const large = app.get(TokenCounter).count([times(2_000_000, (index) => (index * 7919).toString(36)).join('')]);
    void large.then(() => (counted = true));
    expect(stateOf(await send({ budget: 0.005 }, words(500).join('')))).toBe('completed');
    expect(counted).toBe(false);
  });
});

describe('the charge', () => {
  it('prices cached, written and reasoning tokens, and a whole call at its tier', async () => {
    const price = { input: 10, cachedInput: 1, cacheWrite: 12, output: 20, tiers: [{ above: 1000, ...PRICE }] };
    const { send, a } = await startRouter({ a: [answers, priced(price)] });
    const costOf = async (usage: object) => {
      a.script = () => ({ text: 'fine', usage });
      return (await send()).metadata.cost_envelope.actual;
    };
    const details = { cachedInputTokens: 600, cacheWriteTokens: 100, outputTokens: 50, reasoningTokens: 30 };
    expect(await costOf({ inputTokens: 1000, ...details })).toBe((3000 + 600 + 1200 + 1000) / 1e6);
    expect(await costOf({ inputTokens: 1001, outputTokens: 50 })).toBe(1101 / 1e6);
  });

  it('is estimated, and marked so, when the provider reports no usage', async () => {
    const { send, folder } = await startRouter({ a: () => ({ chunks: words(10), usage: false }) });
    expect((await send()).metadata.cost_envelope.usage_estimated).toBe(true);
    expect(await ledgerIn(folder)).toMatchObject([{ output: 10, estimated: 1 }]);
  });

  it('is one estimated row for a cancel after five chunks', async () => {
    const { agent, folder } = await startRouter({ a: () => ({ chunks: words(5), end: 'hang' }) });
    const stream = await agent.stream('SendStreamingMessage', say('hi', { budget: 1 }));
    let length = 0;
    await stream.until(({ result }) => (length += result.artifactUpdate?.artifact.parts[0].text.length ?? 0) === 20);
    const task = await agent.result('CancelTask', { id: stream.events[0].result.task.id });

    expect(await ledgerIn(folder)).toEqual([{ provider: 'a', input: 4, output: 5, cost: 14, estimated: 1 }]);
    expect(task.metadata.cost_envelope).toMatchObject({ actual: 0.000014, usage_estimated: true });
    expect(await holdsIn(folder)).toEqual([]);
  });

  it('is the whole cap for a whole answer that is lost on the way, and nothing for a refusal', async () => {
    const { send, a, folder } = await startRouter({ a: () => ({ chunks: words(50), end: 'close' }) });
    await send({ budget: 1, max_tokens: 80 });
    a.script = () => ({ error: { status: 503 } });
    await send({ budget: 1 });
    expect(await ledgerIn(folder)).toMatchObject([{ output: 80, estimated: 1 }]);
  });
});
