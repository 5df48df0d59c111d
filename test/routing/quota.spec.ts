import { describe, expect, it } from '@jest/globals';
import { DAY } from '../../src/common/time-units.js';
import { readRateLimits } from '../../src/providers/health/rate-limit-headers.js';
import { startSignalbox } from '../support/signalbox.js';
import { MINUTE, movableClock, times } from '../tasks/helpers.js';
import { answers, startRouter, words } from './helpers.js';

/** Moves the clock to noon tomorrow, so that no test meets a midnight. */
function clockAtNoon() {
  const pass = movableClock();
  pass(1.5 * DAY - (Date.now() % DAY));
  return pass;
}

describe('quota from headers', () => {
  const left = (unit: string, remaining: number) => ({
    [`x-ratelimit-limit-${unit}`]: '1000',
    [`x-ratelimit-remaining-${unit}`]: String(remaining),
    [`x-ratelimit-reset-${unit}`]: '6m0s',
  });

  it('steers away before a 429, even in a burst, and back after the reset', async () => {
    const pass = movableClock();
    const { send, routesOf, a, b } = await startRouter({ a: () => ({ headers: left('requests', 2) }), b: answers });
    await send();
    a.script = answers;
    await Promise.all(times(10, () => send()));
    expect([a.callCount, b.callCount]).toEqual([3, 8]);
    pass(6 * MINUTE);
    expect(await routesOf(1)).toEqual(['a']);
  });

  it('sends elsewhere only the prompt that the tokens left cannot hold', async () => {
    const { send, routesOf } = await startRouter({ a: () => ({ headers: left('tokens', 50) }), b: answers });
    await send();
    expect((await send({}, words(100).join(''))).metadata.route.provider).toBe('b');
    expect(await routesOf(1)).toEqual(['a']);
  });

  it.each([
    ['2m59.56s', 179_560],
    ['120ms', 120],
    ['7', 7000],
    ['1970-01-01T00:00:30Z', 30_000],
    ['soon', MINUTE],
    ['999h', DAY],
  ])('reads the reset %s', (reset, resetAt) => {
    const headers = { ...left('requests', 3), 'x-ratelimit-reset-requests': reset };
    expect(readRateLimits(headers, 0)).toEqual([{ unit: 'requests', limit: 1000, remaining: 3, resetAt }]);
  });

  it('takes a negative figure for unknown', () => {
    expect(readRateLimits(left('tokens', -1), 0)).toEqual([]);
  });
});

describe('configured limits', () => {
  it('hold for a minute', async () => {
    const pass = movableClock();
    const { routesOf } = await startRouter({ a: [answers, { limits: { requestsPerMinute: 2 } }], b: answers });
    expect(await routesOf(3)).toEqual(['a', 'a', 'b']);
    pass(MINUTE);
    expect(await routesOf(1)).toEqual(['a']);
  });

  it('count the tokens of an answer that broke off', async () => {
    const { routesOf } = await startRouter({
      a: [() => ({ chunks: words(100), end: 'close' }), { limits: { tokensPerMinute: 100 } }],
      b: answers,
    });
    expect(await routesOf(2)).toEqual(['a', 'b']);
  });

  it.each([{ requestsPerDay: 2 }, { tokensPerDay: 100 }])(
    'keep %j across a restart, until midnight',
    async (limits) => {
      const pass = clockAtNoon();
      const { send, stop, folder, settings } = await startRouter({
        a: [() => ({ chunks: words(49) }), { limits }],
        b: answers,
      });
      await send();
      await stop();

      const { agent } = await startSignalbox({ folder, settings });
      const route = async () => (await agent.send('hi', { combo: 'all' })).metadata.route.provider;
      expect([await route(), await route()]).toEqual(['a', 'b']);
      pass(DAY / 2);
      expect(await route()).toBe('a');
    },
  );
});
