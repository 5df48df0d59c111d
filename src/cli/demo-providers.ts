import { setTimeout as sleep } from 'node:timers/promises';
import { type Script, SimulatedProvider } from '../testing/simulated-provider/index.js';

const model = (id: string, input: number, output: number) => ({ id, price: { input, output }, contextWindow: 128_000 });

const FILLER = ' These words only stand in for what a model would write, so that there is a stream to watch.';

/** Answers after about `waitMs`, and at length if the prompt says so. */
function answering(waitMs: number): Script {
  return async ({ prompt }) => {
    await sleep(waitMs * (0.5 + Math.random()));
    const text = `This is a simulated answer, streamed a word at a time. You asked: ${prompt.slice(0, 200)}`;
    return prompt.includes('at length')
      ? { text: text + FILLER.repeat(12), chunkDelayMs: 90 }
      : { text, chunkDelayMs: 30 };
  };
}

const overloaded: Script = (call) =>
  Math.random() < 0.35 ? sleep(400, { error: { status: 500, message: 'Simulated overload' } }) : answering(700)(call);

/** Providers that answer, often fail and are down, with the settings that route to them. */
export async function startDemoProviders(): Promise<{ settings: object; close(): Promise<void> }> {
  const start = (script: Script) => SimulatedProvider.start({ record: false, script });
  const steady = await start(answering(200));
  const flaky = await start(overloaded);
  const down = await start(() => sleep(150, { error: { status: 503, message: 'Simulated outage' } }));
  return {
    settings: {
      providers: [
        {
          id: 'simulated-steady',
          baseUrl: steady.baseUrl,
          models: [model('small', 0.15, 0.6), model('large', 3, 15)],
          limits: { requestsPerMinute: 300 },
        },
        {
          id: 'simulated-flaky',
          baseUrl: flaky.baseUrl,
          models: [model('swift', 0.5, 2)],
          limits: { requestsPerMinute: 40 },
        },
        { id: 'simulated-down', baseUrl: down.baseUrl, models: [model('medium', 1, 4)] },
      ],
      combos: [
        { id: 'fast-coding', targets: ['simulated-steady/small'] },
        { id: 'failover', targets: ['simulated-down/medium', 'simulated-steady/small'] },
        { id: 'best-effort', targets: ['simulated-flaky/swift', 'simulated-steady/large'] },
      ],
    },
    close: async () => void (await Promise.all([steady, flaky, down].map((provider) => provider.close()))),
  };
}
