import type { ChatMessage } from '../../providers/adapter.js';
import { promptTextOf } from '../../providers/prompt-text.js';
import type { Target } from '../../providers/target.js';

/** A typical count and one that no tokenizer should pass, for the same text. */
export interface TokenRange {
  likely: number;
  most: number;
}

export interface TokenCount extends TokenRange {
  /** A closer bound, for the models whose own tokenizer made the count. */
  mostIfNative?: number;
}

/** The models that use the `o200k` vocabulary, which is the one that `TokenCounter` has. */
const NATIVE_MODELS = /^(openai\/)?(gpt-(4o|4\.1|5|oss)|o[134](-|$))/;

const BYTES_PER_TOKEN = 4;
const MESSAGE_OVERHEAD: TokenRange = { likely: 3, most: 8 };
const LIKELY_IMAGE_TOKENS = 1000;

export function likelyTokensIn(bytes: number): number {
  return Math.ceil(bytes / BYTES_PER_TOKEN);
}

/** How many tokens a prompt has. It starts from the byte count, since no token is shorter than a byte. */
export class PromptSize {
  readonly texts: string[] = [];
  readonly bytes: number = 0;
  readonly images: number = 0;
  /** Replace it with a `TokenCounter`'s count where the byte count is too coarse. */
  text: TokenCount;
  /** The same prompt with as much of a conversation as each context window holds. */
  byWindow: ReadonlyMap<number | undefined, PromptSize> | undefined;
  private readonly parts: number = 0;

  constructor(readonly messages: readonly ChatMessage[]) {
    for (const { parts } of messages)
      for (const part of parts) {
        const text = promptTextOf(part);
        this.parts++;
        if (text === undefined) {
          this.images++;
        } else {
          this.texts.push(text);
          this.bytes += Buffer.byteLength(text);
        }
      }
    this.text = { likely: likelyTokensIn(this.bytes), most: this.bytes };
  }

  /** The prompt that this target is sent. */
  at({ contextWindow }: Target): PromptSize {
    return this.byWindow?.get(contextWindow) ?? this;
  }

  get likely(): number {
    return this.text.likely + this.parts * MESSAGE_OVERHEAD.likely + this.images * LIKELY_IMAGE_TOKENS;
  }

  mostAt({ model, imageTokens, promptOverhead }: Target): number {
    const { most, mostIfNative } = this.text;
    const text = mostIfNative !== undefined && NATIVE_MODELS.test(model) ? mostIfNative : most;
    return text + this.parts * MESSAGE_OVERHEAD.most + this.images * imageTokens + promptOverhead.tokens;
  }

  /** The billed tokens that this prompt cannot account for. An image can account for any number. */
  excessIn(billed: number): number {
    if (this.images > 0) return 0;
    return Math.max(0, billed - this.bytes - this.parts * MESSAGE_OVERHEAD.most);
  }
}
