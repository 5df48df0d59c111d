import { inspect } from 'node:util';
import type { JsonObject } from './json.js';

export type RequestErrorKind =
  | 'parse_error'
  | 'invalid_request'
  | 'too_large'
  | 'unauthenticated'
  | 'forbidden'
  | 'rate_limited'
  | 'version_not_supported'
  | 'method_not_found'
  | 'not_found'
  | 'conflict'
  | 'invalid_params'
  | 'unknown_skill'
  | 'content_type_not_supported'
  | 'task_not_found'
  | 'task_not_cancelable'
  | 'task_failed'
  | 'unsupported_operation'
  | 'extended_card_not_configured'
  | 'disabled'
  | 'unavailable'
  | 'internal';

export interface RequestErrorDetails {
  /** The path of the offending value, such as `params.message.parts[0].text`. */
  field?: string;
  retryAfterMs?: number;
  data?: JsonObject;
}

/** A refusal that is safe to show to the caller. Each door maps the kind to its own codes. */
export class RequestError extends Error {
  constructor(
    readonly kind: RequestErrorKind,
    message: string,
    readonly details: RequestErrorDetails = {},
  ) {
    super(message);
  }
}

/** A refusal that will pass by itself. Its message is logged, so it must not quote the request. */
export class Unavailable extends RequestError {
  constructor(message: string, retryAfterMs = 1000) {
    super('unavailable', message, { retryAfterMs });
  }
}

export function invalidParams(field: string, problem: string): RequestError {
  return new RequestError('invalid_params', `Invalid params: ${field} ${problem}`, { field });
}

/** Stops the start. Its message names the cause and the fix, so it is shown without a stack. */
export class StartupError extends Error {}

export function messageOf(error: unknown): string {
  // Errors from Node's core fail `instanceof Error` inside a VM context.
  const said = typeof error === 'object' && error !== null && 'message' in error ? error.message : error;
  return typeof said === 'string' ? said : inspect(said);
}

/** Keeps an error short when it repeats something that the caller sent. */
export function excerpt(text: string, length = 100): string {
  return text.length > length ? `${text.slice(0, length).toWellFormed()}…` : text;
}
