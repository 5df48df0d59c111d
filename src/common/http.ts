import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { defer, fromEvent, type Observable, of } from 'rxjs';
import type { RequestError, RequestErrorKind } from './errors.js';
import { requestIdOf } from './request-id.js';
import { boundUnread } from './unread-replies.js';

/** How long a stopping server waits for replies that are already written to reach their callers. */
export const LAST_REPLIES = 1000;

export const HTTP_STATUS: Record<RequestErrorKind, number> = {
  parse_error: 400,
  invalid_request: 400,
  too_large: 413,
  unauthenticated: 401,
  forbidden: 403,
  rate_limited: 429,
  version_not_supported: 400,
  method_not_found: 404,
  not_found: 404,
  invalid_params: 400,
  unknown_skill: 400,
  content_type_not_supported: 400,
  conflict: 409,
  task_not_found: 404,
  task_not_cancelable: 400,
  task_failed: 500,
  unsupported_operation: 400,
  extended_card_not_configured: 400,
  disabled: 503,
  unavailable: 503,
  internal: 500,
};

export function headersFor({ kind, details }: RequestError): OutgoingHttpHeaders {
  return {
    ...(kind === 'unauthenticated' && { 'WWW-Authenticate': 'Bearer realm="signalbox"' }),
    ...(details.retryAfterMs !== undefined && { 'Retry-After': Math.max(1, Math.ceil(details.retryAfterMs / 1000)) }),
  };
}

export function sendJson(response: ServerResponse, status: number, body: unknown, headers?: OutgoingHttpHeaders): void {
  const json = JSON.stringify(body);
  const size = Buffer.byteLength(json);
  response.writeHead(status, {
    'Content-Type': 'application/json',
    'Content-Length': size,
    // Given here because a `setHeader` beforehand would put every reply on Node's slower path.
    'X-Request-Id': requestIdOf(response.req.headers),
    ...headers,
  });
  boundUnread(response, size);
  response.end(json);
}

/** Emits once the request's connection has closed. */
export function closingOf({ socket }: IncomingMessage): Observable<unknown> {
  return defer(() => (socket.destroyed ? of(undefined) : fromEvent(socket, 'close')));
}
