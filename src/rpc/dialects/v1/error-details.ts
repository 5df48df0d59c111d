import type { RequestError, RequestErrorKind } from '../../../common/errors.js';
import type { JsonObject } from '../../../common/json.js';

const GOOGLE_RPC = 'type.googleapis.com/google.rpc';

/** The standard's reasons, where they are not simply the kind in capitals. */
const REASONS: Partial<Record<RequestErrorKind, string>> = {
  extended_card_not_configured: 'EXTENDED_AGENT_CARD_NOT_CONFIGURED',
  unknown_skill: 'INVALID_PARAMS',
  internal: 'INTERNAL_ERROR',
};

export function errorDetails({ kind, message, details: { field, retryAfterMs, data } }: RequestError): JsonObject[] {
  const reason = REASONS[kind] ?? kind.toUpperCase();
  const list: JsonObject[] = [
    { '@type': `${GOOGLE_RPC}.ErrorInfo`, reason, domain: 'a2a-protocol.org', metadata: data },
  ];
  if (field !== undefined) {
    list.push({ '@type': `${GOOGLE_RPC}.BadRequest`, fieldViolations: [{ field, description: message }] });
  }
  if (retryAfterMs !== undefined)
    list.push({ '@type': `${GOOGLE_RPC}.RetryInfo`, retryDelay: `${retryAfterMs / 1000}s` });
  return list;
}
