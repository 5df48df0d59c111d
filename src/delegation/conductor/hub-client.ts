import { StringDecoder } from 'node:string_decoder';
import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { createParser } from 'eventsource-parser';
import { type Dispatcher, request } from 'undici';
import { excerpt, messageOf } from '../../common/errors.js';
import { isJsonObject } from '../../common/json.js';
import { Config } from '../../config/config.js';
import { Secrets } from '../../config/secrets.js';
import { dispatcherFor, NEVER_CONNECTED } from '../connections.js';
import {
  type HubEvent,
  idIn,
  type JobNews,
  type JobOrder,
  objectIn,
  readEnding,
  readEvent,
  readRunners,
  type Runner,
} from './protocol.js';

/** Of a reply, and of one event. */
const MAX_MESSAGE_SIZE = 4 * 2 ** 20;

/** The job is past cancelling. A 404 is not here, as a proxy may give one while the hub is down. */
const NOTHING_TO_CANCEL = [400, 409, 410, 422];

export class HubRefusal extends Error {
  constructor(
    readonly status: number,
    reason?: string,
  ) {
    super(`The Conductor hub answered HTTP ${status}${reason ? `: ${reason}` : ''}`);
  }
}

export class HubUnreachable extends Error {
  constructor(cause: string) {
    super(`The Conductor hub cannot be reached (${cause})`);
  }
}

/** The hub's HTTP API. It follows no redirect, so a token goes to the configured address alone. */
@Injectable()
export class HubClient implements OnApplicationShutdown {
  private dispatcher: Dispatcher | undefined;

  constructor(
    private readonly config: Config,
    private readonly secrets: Secrets,
  ) {}

  /** Gives the job's id. After any error but a `HubUnreachable` or a `HubRefusal` that is certain, the job may exist. */
  async submit(order: JobOrder): Promise<string> {
    const id = idIn(objectIn(await this.call('POST', 'tasks', undefined, order)).id);
    if (id === undefined) throw new Error('The Conductor hub answered without a job id');
    return id;
  }

  async cancel(id: string, signal: AbortSignal): Promise<void> {
    try {
      await this.call('POST', `tasks/${encodeURIComponent(id)}/cancel`, signal);
    } catch (error) {
      if (!(error instanceof HubRefusal && NOTHING_TO_CANCEL.includes(error.status))) throw error;
    }
  }

  /** Undefined while the job goes on. */
  async endingOf(id: string, signal: AbortSignal): Promise<JobNews | undefined> {
    try {
      const record = objectIn(await this.call('GET', `tasks/${encodeURIComponent(id)}`, signal));
      return readEnding(id, record, this.secrets);
    } catch (error) {
      if (!(error instanceof HubRefusal && error.status === 404)) throw error;
      return { id, state: 'failed', details: { error: 'The Conductor hub no longer knows the job' } };
    }
  }

  async runners(signal: AbortSignal): Promise<Runner[]> {
    const list: unknown = JSON.parse(await this.call('GET', 'runners', signal));
    if (!Array.isArray(list)) throw new Error('The Conductor hub answered without a list of runners');
    return readRunners(list);
  }

  /** Resolves once connected, with the events after `cursor` in batches. The hub is read no faster than they are. */
  async events(cursor: string, signal: AbortSignal): Promise<AsyncIterable<HubEvent[]>> {
    const { statusCode, headers, body } = await this.open(`events?last_event_id=${encodeURIComponent(cursor)}`, {
      method: 'GET',
      headers: { accept: 'text/event-stream', authorization: bearer(this.config.conductorHub?.token) },
      signal,
    });
    if (statusCode === 200 && String(headers['content-type']).startsWith('text/event-stream'))
      return batchesIn(body, this.secrets);
    body.on('error', () => undefined).destroy();
    throw new HubRefusal(statusCode, 'no event stream');
  }

  async onApplicationShutdown(): Promise<void> {
    await this.dispatcher?.destroy();
  }

  private async call(method: 'GET' | 'POST', path: string, stop?: AbortSignal, order?: JobOrder): Promise<string> {
    const { conductorHub: hub, conductor } = this.config;
    const overdue = new AbortController();
    const late = () => overdue.abort(new Error(`The Conductor hub gave no answer within ${conductor.timeout} ms`));
    const timer = setTimeout(late, conductor.timeout);
    try {
      const { statusCode, body } = await this.open(path, {
        method,
        headers: {
          authorization: bearer(order ? hub?.orchestratorToken : hub?.token),
          'content-type': order && 'application/json',
        },
        body: order && JSON.stringify(order),
        signal: stop ? AbortSignal.any([stop, overdue.signal]) : overdue.signal,
      });
      const text = await textOf(body);
      if (statusCode < 300) return text;
      const { error } = objectIn(text);
      throw new HubRefusal(statusCode, typeof error === 'string' ? excerpt(this.secrets.redact(error), 300) : '');
    } finally {
      clearTimeout(timer);
    }
  }

  private async open(path: string, options: Omit<Dispatcher.RequestOptions, 'path'>): Promise<Dispatcher.ResponseData> {
    const { conductorHub: hub, conductor, proxy } = this.config;
    this.dispatcher ??= dispatcherFor(proxy, {
      connectTimeout: conductor.timeout,
      headersTimeout: conductor.timeout,
      bodyTimeout: conductor.silence,
    });
    try {
      return await request(`${hub?.url ?? ''}/v1/${path}`, { ...options, dispatcher: this.dispatcher });
    } catch (error) {
      const code = isJsonObject(error) && typeof error.code === 'string' ? error.code : '';
      throw NEVER_CONNECTED.test(code) ? new HubUnreachable(code) : new Error(messageOf(error), { cause: error });
    }
  }
}

function bearer(token: string | undefined): string | undefined {
  return token && `Bearer ${token}`;
}

async function textOf(body: AsyncIterable<Buffer>): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    if (size > MAX_MESSAGE_SIZE) throw new Error(`The Conductor hub's answer is over ${MAX_MESSAGE_SIZE / 2 ** 20} MB`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

async function* batchesIn(body: AsyncIterable<Buffer>, secrets: Secrets): AsyncGenerator<HubEvent[]> {
  const decoder = new StringDecoder();
  const frames: string[] = [];
  const faults = new Set<string>();
  const parser = createParser({
    maxBufferSize: MAX_MESSAGE_SIZE,
    onEvent: ({ data }) => frames.push(data),
    onError: ({ type }) => faults.add(type),
  });
  for await (const chunk of body) {
    parser.feed(decoder.write(chunk));
    // Hanging up would only bring the same frame again. What is left of it reads as a malformed one.
    if (faults.delete('max-buffer-size-exceeded')) parser.reset();
    const events = frames.splice(0).flatMap((data) => readEvent(data, secrets) ?? []);
    if (events.length > 0) yield events;
  }
}
