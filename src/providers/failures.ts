import { isJsonObject, type JsonObject } from '../common/json.js';
import type { FailureKind, ProviderFailure, ResponseHeaders } from './adapter.js';
import { type CallerInput, hasImages, mayEcho } from './echo.js';
import { outputLimitIn } from './output-limit.js';
import { firstHeader, retryAfterMs } from './retry-after.js';
import { parseJson } from './wire/parse-json.js';

const MAX_TEXT_LENGTH = 4096;

/** What an error says about itself, whichever vendor wrote it. */
interface Complaint {
  status: number | undefined;
  /** Its code, type and status, in lower case. */
  labels: string[];
  text: string;
  /** Gemini's, which hold its reason, its quota and its wait. */
  details: JsonObject[];
}

/** Where an error has several of these, the first wins. */
const KIND_BY_LABEL: readonly [FailureKind, readonly string[]][] = [
  ['out_of_credit', ['insufficient_quota', 'credit_balance_exhausted', 'billing_error']],
  ['context_too_long', ['context_length_exceeded', 'exceed_context_size_error']],
  ['content_filtered', ['content_filter', 'content_policy_violation']],
  ['unknown_model', ['model_not_found']],
  ['bad_key', ['invalid_api_key', 'api_key_invalid', 'authentication_error']],
  ['rate_limited', ['rate_limit_exceeded', 'rate_limit_error', 'slow_down']],
];

/** For errors that only their wording tells apart, each under the statuses that it comes with. */
const KIND_BY_TEXT: readonly [FailureKind, readonly (number | undefined)[], RegExp][] = [
  ['out_of_credit', [400, 429], /credit balance|spend(ing)? (limit|cap)|API usage limits?/i],
  ['out_of_credit', [400], /enable billing/i],
  ['bad_key', [400, undefined], /API key not valid|(incorrect|invalid) API key/i],
  ['unavailable', [400], /location is not supported/i],
  ['bad_request', [403], /permission to access the File/],
  ['content_filtered', [403], /moderation|flagged/i],
  [
    'context_too_long',
    [400, 413, 422, undefined],
    /context (length|window|size|limit)|prompt is too long|maximum model length|max_model_len|input token count.{0,40}exceeds/i,
  ],
];

/** These say that the request is at fault, so they set nothing aside. */
const OWN_FAULTS: readonly FailureKind[] = ['bad_request', 'content_filtered', 'context_too_long'];

/** Any other status is the provider's problem. */
const KIND_BY_STATUS: Readonly<Record<number, FailureKind>> = {
  400: 'bad_request',
  402: 'out_of_credit',
  403: 'bad_key',
  404: 'unknown_model',
  413: 'bad_request',
  422: 'bad_request',
  429: 'rate_limited',
};

const NETWORK_CAUSES: Readonly<Record<string, string>> = {
  ECONNREFUSED: 'connection refused',
  ECONNRESET: 'connection reset',
  EPIPE: 'connection closed',
  UND_ERR_SOCKET: 'connection closed',
  UND_ERR_RES_CONTENT_LENGTH_MISMATCH: 'connection closed',
  ETIMEDOUT: 'connection timed out',
  UND_ERR_CONNECT_TIMEOUT: 'connection timed out',
  ENOTFOUND: 'host not found',
  EAI_AGAIN: 'host lookup failed',
  EHOSTUNREACH: 'host unreachable',
  ENETUNREACH: 'network unreachable',
  UND_ERR_ABORTED: 'the proxy refused the connection',
  UND_ERR_HEADERS_TIMEOUT: 'the proxy did not answer',
  UND_ERR_PRX_CONN: 'the proxy closed the connection',
  UND_ERR_DESTROYED: 'the server is shutting down',
  UND_ERR_INVALID_ARG: 'the API key or a configured header is not valid in HTTP',
};

export function unavailable(message: string): ProviderFailure {
  return { kind: 'unavailable', message };
}

/** A response whose status is not 2xx. The message may quote the provider, so `redact` it. */
export function httpFailure(
  status: number,
  body: string,
  headers: ResponseHeaders,
  input?: CallerInput,
): ProviderFailure {
  if (status < 400) return { ...unavailable(`HTTP ${status}: redirects are not followed; check baseUrl`), status };
  const isMarkup = body.trimStart().startsWith('<');
  const complaint = readComplaint(isMarkup ? '' : (parseJson(body) ?? body));
  return toFailure(`HTTP ${status}`, { ...complaint, status }, headers, input);
}

/** An error inside a 200. Its status is the one it gives as its code, if any. The message needs `redact` too. */
export function embeddedFailure(error: unknown, input?: CallerInput): ProviderFailure {
  return toFailure('the provider reported an error', readComplaint(error), {}, input);
}

/** Goes by the code alone, because an error's own message may hold an address or a header. */
export function networkFailure(error: NodeJS.ErrnoException): ProviderFailure {
  // undici gives this the code of a bad header.
  if (error.message.startsWith('Proxy Authentication')) return unavailable('the proxy refused the login');
  const code = error.code ?? error.name;
  return unavailable(NETWORK_CAUSES[code] ?? `the call failed (${code})`);
}

function toFailure(
  heading: string,
  complaint: Complaint,
  headers: ResponseHeaders,
  input: CallerInput | undefined,
): ProviderFailure {
  const wait = retryAfterMs(headers, complaint.details);
  let { kind, provenKind } = classify(complaint, input);
  const refused = kind === 'bad_request' || kind === 'context_too_long';
  const cap = refused ? outputLimitIn(complaint.text) : undefined;
  if (cap) kind = 'bad_request';
  if (cap && input && mayEcho(cap.phrase, input)) provenKind = kind;
  // OpenRouter's 402 for too much spend in flight passes by itself, and says when.
  if (complaint.status === 402 && wait !== undefined) kind = 'rate_limited';
  if (kind === 'bad_request' && firstHeader(headers, 'x-should-retry') === 'true') kind = 'unavailable';

  // Providers echo a refused key, masked in ways that no filter is sure to know.
  const detail = kind === 'bad_key' ? 'the API key was refused' : complaint.text || complaint.labels[0];
  return {
    kind,
    message: detail ? `${heading}: ${detail}` : heading,
    ...(complaint.status !== undefined && { status: complaint.status }),
    ...(wait !== undefined && { retryAfterMs: wait }),
    ...(cap && { outputLimit: cap.limit }),
    ...(provenKind && { provenKind }),
  };
}

function classify(
  { status, labels, text }: Complaint,
  input: CallerInput | undefined,
): Pick<ProviderFailure, 'kind' | 'provenKind'> {
  if (status === 401) return { kind: 'bad_key' };
  const labelled = KIND_BY_LABEL.find(([, known]) => known.some((label) => labels.includes(label)))?.[0];
  // A spending cap can be labelled as a rate limit, so that label yields to the wording.
  if (labelled && labelled !== 'rate_limited') return { kind: labelled };
  const impliedStatus = status ?? (labels.includes('invalid_request_error') ? 400 : 500);
  const unworded = labelled ?? KIND_BY_STATUS[impliedStatus] ?? 'unavailable';
  for (const [kind, statuses, pattern] of KIND_BY_TEXT) {
    const phrase = statuses.includes(status) ? pattern.exec(text)?.[0] : undefined;
    if (phrase === undefined) continue;
    return input && !OWN_FAULTS.includes(kind) && mayEcho(phrase, input) ? { kind, provenKind: unworded } : { kind };
  }
  // What is forbidden or not found may be the image, or a way to serve one.
  const aboutImage = !labelled && (status === 403 || status === 404) && input && hasImages(input);
  return aboutImage ? { kind: unworded, provenKind: 'bad_request' } : { kind: unworded };
}

function readComplaint(body: unknown): Complaint {
  // Gemini wraps its error in an array.
  const outer: unknown = Array.isArray(body) ? body[0] : body;
  const error = isJsonObject(outer) && isJsonObject(outer.error) ? outer.error : outer;
  const fields = isJsonObject(error) ? error : { message: error };
  const details = Array.isArray(fields.details) ? fields.details.filter(isJsonObject) : [];
  const codes = [fields.code, fields.type, fields.status, fields.status_code, ...details.map(({ reason }) => reason)];
  const text = [fields.message, fields.error, fields.detail].find((value) => typeof value === 'string') ?? '';
  return {
    status: codes.map(toErrorStatus).find((status) => status !== undefined),
    labels: codes.filter((code) => typeof code === 'string').map((code) => code.toLowerCase()),
    text: text.slice(0, MAX_TEXT_LENGTH),
    details,
  };
}

function toErrorStatus(code: unknown): number | undefined {
  const status = typeof code === 'number' || typeof code === 'string' ? Number(code) : NaN;
  return Number.isInteger(status) && status >= 400 && status < 600 ? status : undefined;
}
