import { type Dispatcher, fetch as undiciFetch } from 'undici';
import { excerpt } from '../../common/errors.js';
import type { AgentSettings } from '../../config/agent-settings.js';
import { isRefusal, NEVER_CONNECTED } from '../connections.js';
import { Refused, TooLarge } from './remote-event.js';

const MAX_REPLY = 64 * 2 ** 20;

/** A `fetch` that adds the agent's credentials, reaches no origin but the agent's, and bounds each reply. */
export function agentFetch(
  { url, apiKey, headers: configured = {} }: AgentSettings,
  dispatcher: Dispatcher,
): typeof fetch {
  const { origin } = new URL(url);
  return async (input, init = {}) => {
    const target = new URL(input instanceof Request ? input.url : input);
    if (target.origin !== origin) throw new Refused('it named an address outside its configured origin');
    const headers = new Headers(init.headers);
    if (apiKey !== undefined) headers.set('authorization', `Bearer ${apiKey}`);
    for (const [name, value] of Object.entries(configured)) headers.set(name, value);

    const { method, signal } = init;
    const request = { method, signal, headers: [...headers], body: init.body as string | undefined };
    const reply = await undiciFetch(target, { ...request, dispatcher, redirect: 'manual' }).catch(withoutAddress);
    const { status } = reply;
    const body = (reply.body as ReadableStream<Uint8Array> | null)?.pipeThrough(bounded());
    const response = new Response(body, { status, headers: [...reply.headers] });
    if (response.ok) return response;

    const said = `HTTP ${status} ${await response.text()}`.trim();
    if (status < 400) throw new Refused(`it answered with a redirect (HTTP ${status}), which is not followed`);
    // A gateway may answer 404 while the agent restarts, but an agent's own errors are JSON.
    const missing = status === 404 && /json/i.test(response.headers.get('content-type') ?? '');
    // The text is cut only once it is redacted.
    throw isRefusal(status) ? new Refused(said, missing) : new Error(said);
  };
}

/** The cause's own words name the host, which callers have no need to know. */
function withoutAddress(error: unknown): never {
  const code = (error as { cause?: { code?: unknown } } | undefined)?.cause?.code;
  if (typeof code !== 'string') throw error;
  if (NEVER_CONNECTED.test(code)) throw new Refused(`it could not be reached (${excerpt(code)})`);
  throw new Error(`the connection broke (${excerpt(code)})`);
}

function bounded(): TransformStream<Uint8Array, Uint8Array> {
  let size = 0;
  return new TransformStream({
    transform(chunk, stream) {
      if ((size += chunk.length) > MAX_REPLY) throw new TooLarge(`its reply passed ${MAX_REPLY / 2 ** 20} MB`);
      stream.enqueue(chunk);
    },
  });
}
