import { describe, expect, it, jest } from '@jest/globals';
import fc from 'fast-check';
import { DAY } from '../../src/common/time-units.js';
import { Exchange } from '../../src/providers/exchange.js';
import { readRateLimits } from '../../src/providers/health/rate-limit-headers.js';
import { retryAfterMs } from '../../src/providers/retry-after.js';
import { AnthropicWire } from '../../src/providers/wire/anthropic.js';
import { GeminiWire } from '../../src/providers/wire/gemini.js';
import { OpenAiWire } from '../../src/providers/wire/openai.js';
import { Log } from '../../src/telemetry/log.js';
import { answers, startRouter } from '../routing/helpers.js';
import { movableClock, stateOf } from '../tasks/helpers.js';
import { anyOf, fuzz, mutated, mutatedBytes, mutatedText, SIGNS_OF_A_BUG } from './mutations.js';

const text = 'Grüße 😀';

const openAiUsage = {
  prompt_tokens: 9,
  completion_tokens: 5,
  total_tokens: 14,
  cost: 0.1,
  prompt_tokens_details: { cached_tokens: 2, cache_write_tokens: 1 },
  completion_tokens_details: { reasoning_tokens: 1 },
};
const anthropicUsage = {
  input_tokens: 9,
  output_tokens: 5,
  cache_read_input_tokens: 2,
  cache_creation_input_tokens: 1,
};
const candidate = { content: { parts: [{ text: 'Hm', thought: true }, { text }] } };
const usageMetadata = {
  promptTokenCount: 9,
  candidatesTokenCount: 5,
  thoughtsTokenCount: 1,
  cachedContentTokenCount: 2,
  toolUsePromptTokenCount: 1,
};
const geminiWhole = { candidates: [{ ...candidate, finishReason: 'STOP' }], usageMetadata };
const thrice = (frame: object) => [frame, frame, frame];

const KINDS = [
  {
    kind: 'openai',
    list: {
      data: [
        {
          id: 'm',
          created: 1,
          type: 'chat',
          context_length: 9,
          max_completion_tokens: 5,
          capabilities: { vision: true },
          architecture: { input_modalities: ['image'] },
        },
      ],
    },
    wire: new OpenAiWire({ reportsCost: true }),
    frames: [
      ...thrice({ choices: [{ delta: { content: text } }] }),
      { choices: [{ delta: {}, finish_reason: 'stop' }], usage: openAiUsage },
    ],
    whole: { choices: [{ message: { content: text, reasoning: 'Hm' }, finish_reason: 'stop' }], usage: openAiUsage },
    error: { error: { message: 'max_tokens is too large: 9. This model supports at most 5', code: 'slow_down' } },
  },
  {
    kind: 'anthropic',
    list: {
      data: [{ id: 'm', lifecycle: 'active', created_at: '2027-01-31T12:00:00Z', max_input_tokens: 9, max_tokens: 5 }],
    },
    wire: new AnthropicWire(),
    frames: [
      { type: 'message_start', message: { usage: anthropicUsage } },
      ...thrice({ type: 'content_block_delta', delta: { type: 'text_delta', text } }),
      { type: 'message_delta', delta: { stop_reason: 'end_turn' }, usage: { output_tokens: 7 } },
      { type: 'message_stop' },
    ],
    whole: { content: [{ type: 'text', text }], stop_reason: 'end_turn', usage: anthropicUsage },
    error: { type: 'error', error: { type: 'rate_limit_error', message: 'Too fast' } },
  },
  {
    kind: 'gemini',
    list: {
      models: [
        { name: 'models/m', supportedGenerationMethods: ['generateContent'], inputTokenLimit: 9, outputTokenLimit: 5 },
      ],
    },
    wire: new GeminiWire(),
    frames: [...thrice({ candidates: [candidate] }), geminiWhole],
    whole: geminiWhole,
    error: [{ error: { code: 429, message: 'Quota', details: [{ reason: 'A', retryDelay: '3s', violations: [{}] }] } }],
  },
];

const json = (value: unknown) => Buffer.from(JSON.stringify(value));
const events = (frames: unknown) =>
  Buffer.from(
    [frames]
      .flat()
      .map((frame) => `data: ${JSON.stringify(frame)}\r\n\r\n`)
      .join(''),
  );
const cuts = fc.array(fc.noBias(fc.nat()), { minLength: 1, maxLength: 30 });

describe.each(KINDS)('a response of the kind $kind', ({ kind, wire, list, frames, whole, error }) => {
  function hear(status: number, stream: boolean, body: Buffer, cutsAt: number[] = []) {
    const heard: [string, any][] = [];
    const names = ['onResponse', 'onText', 'onReasoning', 'onUsage', 'onFinish', 'onFailure'];
    const listener: any = Object.fromEntries(names.map((name) => [name, (value) => heard.push([name, value])]));
    const exchange = new Exchange({ wire, request: { model: 'm', messages: [], stream }, secrets: [] }, listener);
    exchange.onResponseStart({} as any, status, { 'content-type': stream ? 'text/event-stream' : 'application/json' });
    const ends = [...cutsAt.map((at) => at % (body.length + 1)).sort((a, b) => a - b), body.length];
    ends.forEach((end, index) => exchange.onResponseData(undefined, body.subarray(ends[index - 1] ?? 0, end)));
    exchange.onResponseEnd();
    return heard;
  }

  it.each([
    ['streamed', 200, true, frames, events, 'onFinish'],
    ['whole', 200, false, whole, json, 'onFinish'],
    ['as an error', 400, false, error, json, 'onFailure'],
  ] as const)(
    '%s ends once, with sound figures, however it is damaged or split',
    async (_, status, stream, sample, write, ending) => {
      expect(hear(status, stream, write(sample)).at(-1)![0]).toBe(ending);
      const bodies = fc.oneof(mutated(sample).map(write), mutatedBytes(write(sample)));
      await fuzz(fc.tuple(bodies, cuts), 100, ([body, cutsAt]) => {
        const heard = hear(status, stream, body);
        expect(hear(status, stream, body, cutsAt)).toEqual(heard);
        expect(heard.filter(([name]) => name === 'onFinish' || name === 'onFailure')).toEqual([heard.at(-1)]);
        for (const [name, value] of heard) {
          if (name === 'onText' || name === 'onReasoning') expect(value).toMatch(/[^]/);
          if (name === 'onFailure') expect(value.message).toMatch(/^\w+ [^]{1,1000}$/);
          if (name !== 'onUsage') continue;
          const { costUsd = 0, ...counts } = value;
          expect(costUsd).toBeGreaterThanOrEqual(0);
          // The ledger adds counts up, so each must be far from the limit of its column.
          expect(
            Object.values<number>(counts).filter((count) => !Number.isInteger(count) || count < 0 || count > 2 ** 40),
          ).toEqual([]);
          expect(counts.cachedInputTokens + counts.cacheWriteTokens).toBeLessThanOrEqual(counts.inputTokens);
          expect(counts.reasoningTokens).toBeLessThanOrEqual(counts.outputTokens);
        }
      });
    },
  );

  it('ends its task and is charged, with no error of the server', async () => {
    const settings = { routing: { breaker: { failures: 1_000_000 } } };
    const { send, a, app } = await startRouter({ a: [answers, { kind }] }, { settings });
    const [logged, pass] = [jest.spyOn(app.get(Log), 'error'), movableClock()];
    const sent = [
      mutated(frames).map((value) => ({ body: events(value) })),
      mutated(whole).map((value) => ({ contentType: 'application/json', body: json(value) })),
      fc
        .tuple(fc.constantFrom(400, 429, 500), mutated(error))
        .map(([status, value]) => ({ status, body: json(value) })),
    ];
    await fuzz(anyOf<any>(sent), 40, async (raw) => {
      a.script = () => ({ raw });
      const before = a.callCount;
      const task = await send({ budget: 1 });
      expect(a.callCount).toBeGreaterThan(before);
      expect(stateOf(task)).toMatch(/completed|failed|rejected/);
      expect(JSON.stringify(task.status)).not.toMatch(SIGNS_OF_A_BUG);
      expect(task.metadata.cost_envelope.actual).toBeGreaterThanOrEqual(0);
      expect(logged.mock.calls).toEqual([]);
      // Past any wait that the reply asked for.
      pass(DAY + 1);
    });
  });

  it('that lists models gives only names and whole limits', () => {
    expect(wire.readModels(list)).toMatchObject([{ id: 'm', contextWindow: 9, maxOutputTokens: 5 }]);
    return fuzz(mutated(list), 100, (body) => {
      for (const { id, created = 1, contextWindow = 1, maxOutputTokens = 1 } of wire.readModels(body) ?? []) {
        expect(typeof id).toBe('string');
        expect([created, contextWindow, maxOutputTokens].filter((it) => !Number.isSafeInteger(it) || it < 1)).toEqual(
          [],
        );
      }
    });
  });
});

describe("a provider's headers", () => {
  const times = ['20', '1.5', '2m59.56s', '6ms', '2027-01-31T12:00:00Z', 'Sun, 31 Jan 2027 12:00:00 GMT'];
  const value = anyOf(times.map(mutatedText));
  const header = fc.oneof(value, fc.array(value, { maxLength: 2 }), fc.constant('20'));

  it('ask for no wait, or for one of up to a day', () =>
    fuzz(fc.record({ 'retry-after': header, 'retry-after-ms': header }, { requiredKeys: [] }), 200, (headers) => {
      const wait = retryAfterMs(headers) ?? 0;
      expect([Number.isInteger(wait), wait >= 0, wait <= DAY]).toEqual([true, true, true]);
    }));

  it('give only whole quotas, which are renewed within a day', () =>
    fuzz(fc.tuple(header, header, header), 200, ([limit, remaining, reset]) => {
      const headers = {
        'x-ratelimit-limit-tokens': limit,
        'x-ratelimit-remaining-tokens': remaining,
        'x-ratelimit-reset-tokens': reset,
      };
      for (const reading of readRateLimits(headers, DAY)) {
        expect([reading.limit ?? 0, reading.remaining].every(Number.isSafeInteger)).toBe(true);
        expect(reading.resetAt).toBeLessThanOrEqual(2 * DAY);
      }
    }));
});
