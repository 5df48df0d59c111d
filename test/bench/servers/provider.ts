import { setTimeout as sleep } from 'node:timers/promises';
import { SimulatedProvider } from '../../../src/testing/simulated-provider/index.js';
import { answerTo } from '../answers.js';

async function* withStamps(chunks: string[], chunkDelayMs?: number) {
  for (const chunk of chunks) yield await sleep(chunkDelayMs).then(() => `${chunk}@${Date.now()};`);
}

const provider = await SimulatedProvider.start({
  record: false,
  script({ prompt, stream, model, messages }) {
    if (model === 'down' || (model === 'flaky' && Math.random() < 0.2)) return { error: { status: 503 } };
    const { shape, chunks } = answerTo(prompt);
    const { chunkDelayMs, earlierTurns = 0, manner } = shape;
    if (messages.length !== 2 * earlierTurns + 1) throw new Error(`Got ${messages.length} messages with ${prompt}`);
    if (manner === 'stamped') return { chunks: withStamps(chunks, chunkDelayMs) };
    if (stream) return { chunks, chunkDelayMs, end: manner === 'endless' ? 'hang' : 'finish' };
    // In one piece, which spares the cores that the provider shares with the servers.
    return { chunks: [chunks.join('')], usage: { outputTokens: chunks.length } };
  },
});
process.send?.(provider.baseUrl);
