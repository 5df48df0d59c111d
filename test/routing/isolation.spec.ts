import { describe, expect, it } from '@jest/globals';
import { ProviderRegistry } from '../../src/providers/provider-registry.js';
import { stateOf, times } from '../tasks/helpers.js';
import { answers, refuses, startRouter } from './helpers.js';

const IMAGE = { parts: [{ url: 'https://images.invalid/cat.png', mediaType: 'image/png' }] };

describe("one caller's input", () => {
  it.each([
    [400, 'Error while downloading https://images.invalid/credit balance.png'],
    [400, 'Error while downloading https://images.invalid/enable billing.png'],
    [400, 'The host of the image said: invalid API key'],
    [400, 'The host of the image said: location is not supported'],
    [403, 'The image could not be fetched'],
    [404, 'No endpoints found that support image input'],
  ])('sets nothing aside when its image gets %i %j, and fails over', async (status, message) => {
    const settings = { routing: { breaker: { failures: 1 } } };
    const { agent, a, routesOf } = await startRouter({ a: refuses(status, { message }), b: answers }, { settings });
    expect((await agent.send('', { combo: 'all' }, IMAGE)).metadata.route.provider).toBe('b');
    a.script = answers;
    expect(await routesOf(1)).toEqual(['a']);
  });

  it.each([
    ['my Credit\nBalance', 'Cannot read "my credit balance"', 'a'],
    ['API key', 'Invalid API key', 'a'],
    ['hi', 'Your credit balance is too low', 'b'],
  ])('of %j, refused with %j, leaves the next request to %s', async (text, message, next) => {
    const { send, a, routesOf } = await startRouter({ a: refuses(400, { message }), b: answers });
    await send({}, text);
    a.script = answers;
    expect(await routesOf(1)).toEqual([next]);
  });

  it('still reaches the next key when the first may be out of credit', async () => {
    const combos = [{ id: 'all', strategy: 'fill-first', targets: ['a/m'] }];
    const apiKeys = ['first-made-up-key', 'second-made-up-key'];
    const { agent, a } = await startRouter({ a: [answers, { apiKeys }] }, { settings: { combos } });
    a.script = () => (a.callCount === 1 ? refuses(400, { message: 'credit balance' })() : { text: 'cat' });
    expect(stateOf(await agent.send('', { combo: 'all' }, IMAGE))).toBe('completed');
    expect(a.calls.map(({ apiKey }) => apiKey)).toEqual(apiKeys);
  });

  it('cannot crowd the health of later models out of a provider that has no list', async () => {
    const { app } = await startRouter({ a: [answers, { models: [] }] });
    const registry = app.get(ProviderRegistry);
    const [first] = times(3000, (index) => registry.target(`a/junk-${index}`));
    expect(registry.target('a/real') === registry.target('a/real')).toBe(true);
    expect(registry.target('a/junk-0') === first).toBe(false);
  });
});

describe('a maximum that a refusal names', () => {
  it.each([
    ['is kept once the retry is answered', 300, 'hi', undefined, true, 300],
    ['is dropped if the retry fails', 300, 'hi', undefined, false, 500],
    ['is dropped if it is implausible', 255, 'hi', undefined, true, 500],
    ['is dropped if the text could have named it', 300, 'max_tokens: 500 > 300', undefined, true, 500],
    ['is dropped if an image could have named it', 300, '', IMAGE, true, 500],
  ])('%s', async (_name, limit, text, message, answered, later) => {
    const combos = [{ id: 'all', strategy: 'round-robin', targets: ['a/m', 'b/m'] }];
    const { agent, a } = await startRouter({ a: answers, b: answers }, { settings: { combos } });
    const refusal = refuses(400, { message: `max_tokens: 500 > ${limit}` });
    a.script = () => (answered && a.callCount > 1 ? { text: 'fine' } : refusal());
    await agent.send(text, { combo: 'all', max_tokens: 500 }, message);
    a.script = answers;
    await agent.send('hi', { model: 'a/m', max_tokens: 500 });
    expect(a.calls.map(({ maxTokens }) => maxTokens)).toEqual([500, limit, later]);
  });
});

it('names no model that the caller may not use', async () => {
  const secret = 'a-made-up-agent-secret';
  const settings = { keys: [{ id: 'narrow', secret, models: ['a/m'] }] };
  const { url } = await startRouter({ a: refuses(500), hidden: answers }, { settings });
  for (const metadata of [
    { model: 'nope' },
    { combo: 'all', model: 'nope' },
    { combo: 'all', budget: 0 },
    { combo: 'all' },
  ]) {
    const message = { messageId: JSON.stringify(metadata), role: 'user', parts: [{ kind: 'text', text: 'hi' }] };
    const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'message/send', params: { message, metadata } });
    const reply = await fetch(`${url}/a2a`, { method: 'POST', headers: { authorization: `Bearer ${secret}` }, body });
    const text = await reply.text();
    expect(text).toContain('a/m');
    expect(text).not.toContain('hidden');
  }
  const read = async (path: string): Promise<any> =>
    (await fetch(`${url}/api/a2a/tasks${path}`, { headers: { authorization: `Bearer ${secret}` } })).json();
  const explained = JSON.stringify(await read(`/${(await read('')).tasks[0].id}/explain`));
  expect(explained).toContain('a/m');
  expect(explained).not.toContain('hidden');
});
