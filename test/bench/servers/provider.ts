import { setTimeout as sleep } from 'node:timers/promises';
import { SimulatedProvider } from '../../../src/testing/simulated-provider/index.js';
import { answerTo } from '../answers.js';

async function* withStamps({ chunks, chunkDelayMs }: ReturnType<typeof answerTo>) {
  for (const chunk of chunks) yield await sleep(chunkDelayMs).then(() => `${chunk}@${Date.now()};`);
}

const provider = await SimulatedProvider.start({
  record: false,
  script({ prompt, stream, model }) {
    if (model === 'down' || (model === 'flaky' && Math.random() < 0.2)) return { error: { status: 503 } };
    const answer = answerTo(prompt);
    if (answer.stamped) return { chunks: withStamps(answer) };
    // In one piece, which spares the cores that the provider shares with the servers.
    return stream ? answer : { chunks: [answer.chunks.join('')], usage: { outputTokens: answer.chunks.length } };
  },
});
process.send?.(provider.baseUrl);
