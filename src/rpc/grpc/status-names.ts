import type { status } from '@grpc/grpc-js';
import type { RequestErrorKind } from '../../common/errors.js';

/** The `google.rpc.Code` of each refusal in A2A 1.0, which HTTP+JSON errors name as well. */
export const STATUS_NAMES: Record<RequestErrorKind, keyof typeof status> = {
  parse_error: 'INVALID_ARGUMENT',
  invalid_request: 'INVALID_ARGUMENT',
  too_large: 'RESOURCE_EXHAUSTED',
  unauthenticated: 'UNAUTHENTICATED',
  forbidden: 'PERMISSION_DENIED',
  rate_limited: 'RESOURCE_EXHAUSTED',
  version_not_supported: 'FAILED_PRECONDITION',
  method_not_found: 'UNIMPLEMENTED',
  invalid_params: 'INVALID_ARGUMENT',
  unknown_skill: 'INVALID_ARGUMENT',
  content_type_not_supported: 'INVALID_ARGUMENT',
  not_found: 'NOT_FOUND',
  conflict: 'ALREADY_EXISTS',
  task_not_found: 'NOT_FOUND',
  task_not_cancelable: 'FAILED_PRECONDITION',
  task_failed: 'INTERNAL',
  unsupported_operation: 'FAILED_PRECONDITION',
  extended_card_not_configured: 'FAILED_PRECONDITION',
  disabled: 'UNAVAILABLE',
  unavailable: 'UNAVAILABLE',
  internal: 'INTERNAL',
};
