import type { Part, Role } from '../skills/message.js';

export interface ChatMessage {
  role: Role;
  parts: readonly Part[];
}

export interface ChatRequest {
  model: string;
  messages: readonly ChatMessage[];
  /** Caps all billed output, reasoning included. */
  maxTokens?: number;
  /** The most that the model can write, where known, for a vendor that requires a cap. */
  outputLimit?: number;
  temperature?: number;
  stream: boolean;
  /** Sent as the header of that name. */
  traceparent?: string;
}

/** Token counts, the same way round for every vendor: the details are inside the totals. */
export interface Usage {
  inputTokens: number;
  cachedInputTokens: number;
  cacheWriteTokens: number;
  outputTokens: number;
  reasoningTokens: number;
  /** What the provider says it charged, which outranks any price list. */
  costUsd?: number;
}

/** What a provider's own list says about a model. */
export interface ListedModel {
  id: string;
  /** False only if the list says so. */
  chats: boolean;
  retiring?: boolean;
  /** Comparable only within one list. */
  created?: number;
  contextWindow?: number;
  maxOutputTokens?: number;
  takesImages?: boolean;
}

export type FinishReason = 'stop' | 'length' | 'content_filter';

export type FailureKind =
  | 'unavailable'
  | 'rate_limited'
  | 'bad_key'
  | 'out_of_credit'
  | 'unknown_model'
  | 'context_too_long'
  | 'content_filtered'
  | 'bad_request';

export interface ProviderFailure {
  kind: FailureKind;
  /** Short, and free of credentials: callers see it. */
  message: string;
  status?: number;
  retryAfterMs?: number;
  /** The request's cap was refused, and the provider said that this is the most it takes. */
  outputLimit?: number;
  /** Set if the caller's own input could have produced `kind` or `outputLimit`: all that holds for other callers. */
  provenKind?: FailureKind;
}

export type ResponseHeaders = Record<string, string | string[] | undefined>;

/** Hears one call. Exactly one of `onFinish` and `onFailure` comes last, unless the call is aborted first. */
export interface CallListener {
  /** The provider answered with this status, good or bad. */
  onResponse(status: number, headers: ResponseHeaders): void;
  /** Never empty. A whole answer arrives in one piece. */
  onText(text: string): void;
  /** Billed output that is not part of the answer. */
  onReasoning(text: string): void;
  /** Running totals: each replaces the one before. */
  onUsage(usage: Usage): void;
  onFinish(reason: FinishReason): void;
  onFailure(failure: ProviderFailure): void;
}

export interface ProviderCall {
  /** Closes the connection. The listener hears nothing more. */
  abort(): void;
}
