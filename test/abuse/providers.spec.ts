import { describe, expect, it } from '@jest/globals';
import type { SimulatedReply } from '../../src/testing/index.js';
import { answers, ledgerIn, startRouter, traceOf } from '../routing/helpers.js';
import { answerOf } from '../support/agent.js';

const frame = (delta: object) => `data: ${JSON.stringify({ choices: [{ index: 0, delta }] })}\n\n`;

/** Without end, as far as any limit of the server is concerned. */
function* repeat(piece: string) {
  for (let count = 0; count < 1e6; count++) yield piece;
}

describe('a provider', () => {
  it('that sends garbage, or noise without end, is left for the next one', async () => {
    const routing = { firstTokenTimeout: '300ms', breaker: { failures: 100 } };
    const { send, a } = await startRouter({ a: answers, b: answers }, { settings: { routing } });
    const replies: SimulatedReply['raw'][] = [
      { contentType: 'text/html', body: '<h1>Sign in to the network</h1>' },
      { body: Uint8Array.from({ length: 4096 }, (_, index) => index * 37) },
      { body: 'data: [1, 2\n\n' },
      { contentType: 'application/json', body: '['.repeat(100_000) },
      { body: repeat(': still here\n\n') },
      { body: repeat(frame({ content: '' })) },
      { status: 500, body: repeat('error ') },
    ];
    for (const raw of replies) {
      a.script = () => ({ raw });
      const task = await send();
      expect([answerOf(task), traceOf(task)[1]]).toEqual([
        'fine',
        expect.stringMatching(/^fallback_needed a (unavailable|timeout)$/),
      ]);
      await a.calls.at(-1)!.closed;
    }
  });

  it('that reasons without end is charged for it, and left for the next one', async () => {
    const body = repeat(frame({ reasoning_content: 'x'.repeat(2 ** 16) }));
    const { send, a, folder } = await startRouter({ a: () => ({ raw: { body } }), b: answers });
    const task = await send();
    expect([answerOf(task), traceOf(task)[1]]).toEqual(['fine', 'fallback_needed a unavailable']);
    await a.calls[0]!.closed;
    expect(await ledgerIn(folder)).toMatchObject([{ provider: 'a', estimated: 1 }, { provider: 'b' }]);
  });
});
