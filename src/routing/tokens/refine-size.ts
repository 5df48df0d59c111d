import type { Target } from '../../providers/target.js';
import type { Allowance } from '../allowance.js';
import type { PromptSize } from './prompt-size.js';
import type { TokenCounter } from './token-counter.js';

const SAMPLE = { pieces: 64, pieceLength: 512, fromBytes: 100_000 };

/** An estimate within this factor of a context window is too close to go by. */
const TOO_CLOSE = 1.5;

/** Counts the prompt's tokens where the byte count could cost the call a target or part of its cap. */
export function refineSize(
  size: PromptSize,
  targets: readonly Target[],
  allowance: Allowance | undefined,
  counter: TokenCounter,
): Promise<void> | undefined {
  const { bytes } = size;
  if (size.byWindow || bytes < (allowance ? 64 : 1024)) return undefined;
  const now = Date.now();
  const nearBudget = (target: Target) =>
    allowance !== undefined && (target.priceAt(now)?.estimate(bytes, 0) ?? 0) * 10 > allowance.available;
  const nearWindow = ({ contextWindow = Infinity }: Target) => bytes >= 1024 && bytes > contextWindow / 2;
  if (targets.some(nearBudget)) return countAll(size, counter);
  if (!targets.some(nearWindow)) return undefined;
  return bytes < SAMPLE.fromBytes ? countAll(size, counter) : countSample(size, targets, counter);
}

async function countAll(size: PromptSize, counter: TokenCounter): Promise<void> {
  size.text = await counter.count(size.texts);
}

/** Counting takes 50 ms a megabyte. A sample tells whether a prompt fits, but gives no bound, so the bytes stay that. */
async function countSample(size: PromptSize, targets: readonly Target[], counter: TokenCounter): Promise<void> {
  const text = size.texts.join('');
  const stride = text.length / SAMPLE.pieces;
  const pieces = Array.from({ length: SAMPLE.pieces }, (_, index) => {
    const start = Math.floor(index * stride);
    return text.slice(start, start + SAMPLE.pieceLength);
  });
  const sample = pieces.join('');
  const likely = Math.ceil(((await counter.count([sample])).likely * size.bytes) / Buffer.byteLength(sample));
  const tooClose = ({ contextWindow = Infinity }: Target) =>
    likely < contextWindow * TOO_CLOSE && likely > contextWindow / TOO_CLOSE;
  if (targets.some(tooClose)) return countAll(size, counter);
  size.text = { likely, most: size.bytes };
}
