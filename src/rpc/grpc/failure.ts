import { encodeGrpcStatusDetails } from '@a2a-js/sdk/errors/grpc';
import { BinaryWriter, WireType } from '@bufbuild/protobuf/wire';
import { Metadata, status, type StatusObject } from '@grpc/grpc-js';
import { excerpt, type RequestError, type RequestErrorKind } from '../../common/errors.js';
import { errorDetails } from '../dialects/v1/error-details.js';
import { STATUS_NAMES } from './status-names.js';

/** A status travels in trailers, of which clients take only 8 kB. */
const MAX_TEXT = 500;

export function failureV1(error: RequestError): StatusObject {
  return failure(error, status[STATUS_NAMES[error.kind]], error.message);
}

/** 0.3 clients tell the errors that share a status apart by a word in the text. */
const V03_ERRORS: Partial<Record<RequestErrorKind, [status, string]>> = {
  unsupported_operation: [status.UNIMPLEMENTED, 'OPERATION_NOT_SUPPORTED'],
  content_type_not_supported: [status.INVALID_ARGUMENT, 'CONTENT_TYPE_NOT_SUPPORTED'],
};

export function failureV03(error: RequestError): StatusObject {
  const known = V03_ERRORS[error.kind];
  return known ? failure(error, known[0], `${known[1]}: ${error.message}`) : failureV1(error);
}

function failure(error: RequestError, code: status, message: string): StatusObject {
  const details = excerpt(message, MAX_TEXT).toWellFormed();
  const { field, retryAfterMs, data = {} } = error.details;
  const facts = Object.entries(data)
    .filter(([, value]) => value !== undefined)
    .map(
      ([name, value]) => [name, excerpt(typeof value === 'string' ? value : JSON.stringify(value), MAX_TEXT)] as const,
    );
  const reason = errorDetails(error)[0]?.reason as string;
  // The SDK writes only the ErrorInfo. Protobuf adds to a list whatever is appended to its message.
  const parts: Uint8Array[] = [encodeGrpcStatusDetails(code, details, reason, Object.fromEntries(facts))];
  if (field !== undefined) {
    parts.push(detail('BadRequest', Buffer.concat([sized(1, excerpt(field, MAX_TEXT)), sized(2, details)])));
  }
  if (retryAfterMs !== undefined) parts.push(detail('RetryInfo', duration(Math.ceil(retryAfterMs))));
  const metadata = new Metadata();
  metadata.set('grpc-status-details-bin', Buffer.concat(parts));
  return { code, details, metadata };
}

/** An entry of `google.rpc.Status.details`, for a type that has only one field. */
function detail(type: string, onlyField: Uint8Array): Uint8Array {
  return sized(3, Buffer.concat([sized(1, `type.googleapis.com/google.rpc.${type}`), sized(2, sized(1, onlyField))]));
}

function sized(fieldNumber: number, content: string | Uint8Array): Uint8Array {
  return new BinaryWriter().tag(fieldNumber, WireType.LengthDelimited).bytes(Buffer.from(content)).finish();
}

function duration(milliseconds: number): Uint8Array {
  const writer = new BinaryWriter();
  writer.tag(1, WireType.Varint).int64(Math.floor(milliseconds / 1000));
  writer.tag(2, WireType.Varint).int32((milliseconds % 1000) * 1e6);
  return writer.finish();
}
