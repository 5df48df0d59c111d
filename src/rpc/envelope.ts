import { checkerFor } from '../common/class-checker.js';
import { RequestError } from '../common/errors.js';
import { isJsonObject } from '../common/json.js';
import { oneOf, Required, text } from '../common/validation.js';

export type RpcId = string | number | null;

/** Every frame of a stream repeats the id. */
const LONGEST_ID = 1000;

const ID_EXPECTED = `a string of at most ${LONGEST_ID} characters, or a number between -2^53 and 2^53`;

export class Envelope {
  @Required({ ...oneOf(['2.0']), expected: '"2.0"' }) jsonrpc: unknown;
  @Required({ test: isRpcId, expected: ID_EXPECTED }) id: unknown;
  @Required(text(200)) method!: string;
  params: unknown;
}

const check = checkerFor(Envelope);

/** A larger number has lost digits in parsing, so the answer would carry another call's id. */
function isRpcId(value: unknown): value is RpcId {
  if (typeof value === 'string') return value.length <= LONGEST_ID;
  return value === null || (typeof value === 'number' && Math.abs(value) <= Number.MAX_SAFE_INTEGER);
}

/** The id to answer with, even if the rest of the body is wrong. */
export function idOf(body: unknown): RpcId {
  return isJsonObject(body) && isRpcId(body.id) ? body.id : null;
}

export function readEnvelope(body: unknown): Envelope {
  if (!isJsonObject(body)) {
    const problem = Array.isArray(body) ? 'batches are not supported' : 'the body must be a JSON object';
    throw new RequestError('invalid_request', `Invalid request: ${problem}`);
  }
  const envelope = new Envelope();
  envelope.jsonrpc = body.jsonrpc;
  envelope.id = body.id ?? null;
  envelope.method = body.method as string;
  envelope.params = body.params ?? {};
  const first = check(envelope, '');
  if (!first) return envelope;
  throw new RequestError('invalid_request', `Invalid request: ${first.field} ${first.problem}`, { field: first.field });
}
