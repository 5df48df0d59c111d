import { expect, it } from '@jest/globals';
import { answers, startRouter } from './helpers.js';

const withWindow = (contextWindow: number) => ({ models: [{ id: 'm', contextWindow }] });

it('a long prompt goes to the first model that holds its tokens, whatever its bytes', async () => {
  const { send } = await startRouter({ small: [answers, withWindow(100_000)], large: [answers, withWindow(1e7)] });
  const routeOf = async (text: string) => (await send({}, text)).metadata.route.provider;
  const [word, digit] = [' one', ' 1'];
  expect(await routeOf(word.repeat(50_000))).toBe('small');
  expect(await routeOf(word.repeat(99_000))).toBe('small');
  expect(await routeOf(word.repeat(101_000))).toBe('large');
  expect(await routeOf(digit.repeat(100_000))).toBe('large');
  expect(await routeOf(word.repeat(20_000) + digit.repeat(80_000))).toBe('large');
});
