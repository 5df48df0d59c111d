import type { ChatRequest } from './adapter.js';
import { promptTextOf } from './prompt-text.js';

/** What a caller put into a call. */
export type CallerInput = Pick<ChatRequest, 'model' | 'messages'>;

export function hasImages({ messages }: CallerInput): boolean {
  return messages.some(({ parts }) => parts.some((part) => promptTextOf(part) === undefined));
}

/**
 * Whether these words of an error could have come from the caller. With an image any could: the error may quote its
 * address, or what its host replied. Two neighbouring words are enough, as a quote may be cut or run into other text.
 */
export function mayEcho(phrase: string, input: CallerInput): boolean {
  if (hasImages(input)) return true;
  const words = phrase.match(/[a-z]+/gi) ?? [];
  const pairs = words.slice(1).map((word, index) => `${words[index]}[^a-z]*${word}`);
  const texts = input.messages.flatMap(({ parts }) => parts.map(promptTextOf));
  return new RegExp(pairs.join('|'), 'i').test([input.model, ...texts].join('\n'));
}
