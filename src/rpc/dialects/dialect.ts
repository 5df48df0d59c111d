import type { RequestError, RequestErrorKind } from '../../common/errors.js';
import { HTTP_STATUS } from '../../common/http.js';
import type { Decode } from '../call.js';
import type { RpcId } from '../envelope.js';

export interface RpcFailure {
  status: number;
  error: { code: number; message: string; data?: unknown };
}

/** A pure codec between one JSON-RPC vocabulary and the neutral model. */
export interface Dialect {
  /** Each validates its raw params. */
  methods: ReadonlyMap<string, Decode>;
  failure(error: RequestError, method: string | undefined): RpcFailure;
  /** Wraps one encoded update of a stream. */
  frame(payload: unknown, id: RpcId): unknown;
  /** Methods whose clients read an error only if it comes as a stream's event. */
  streamsErrorsOf?: readonly string[];
}

const RPC_CODES: Record<RequestErrorKind, number> = {
  parse_error: -32700,
  invalid_request: -32600,
  too_large: -32600,
  unauthenticated: -32600,
  forbidden: -32600,
  method_not_found: -32601,
  invalid_params: -32602,
  conflict: -32602,
  unknown_skill: -32602,
  task_failed: -32603,
  unavailable: -32603,
  internal: -32603,
  rate_limited: -32029,
  disabled: -32000,
  task_not_found: -32001,
  not_found: -32001,
  task_not_cancelable: -32002,
  unsupported_operation: -32004,
  content_type_not_supported: -32005,
  extended_card_not_configured: -32007,
  version_not_supported: -32009,
};

const HTTP_LEVEL: readonly RequestErrorKind[] = [
  'too_large',
  'unauthenticated',
  'forbidden',
  'rate_limited',
  'disabled',
  'unavailable',
];

/** JSON-RPC errors travel with status 200, except those that proxies and HTTP clients must act on. */
export function plainFailure({ kind, message, details }: RequestError): RpcFailure {
  const { field, retryAfterMs, data } = details;
  const detailed = field !== undefined || retryAfterMs !== undefined || data !== undefined;
  return {
    status: HTTP_LEVEL.includes(kind) ? HTTP_STATUS[kind] : 200,
    error: { code: RPC_CODES[kind], message, data: detailed ? { field, retryAfterMs, ...data } : undefined },
  };
}

export function resultFrame(result: unknown, id: RpcId): unknown {
  return { jsonrpc: '2.0', id, result };
}
