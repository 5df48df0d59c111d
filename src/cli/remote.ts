import { EventSourceParserStream } from 'eventsource-parser/stream';
import { isWildcard } from '../common/address.js';
import { messageOf } from '../common/errors.js';
import { isJsonObject, type JsonObject } from '../common/json.js';
import { Environment, readVariable } from '../config/environment.js';
import { originOf } from '../config/public-url.js';
import { CommandError, EXIT } from './exit.js';
import type { OutputOptions } from './terminal.js';

export interface RemoteOptions extends OutputOptions {
  url?: string;
}

export const AGENT_KEYS = ['SIGNALBOX_API_KEY', 'OMNIROUTE_API_KEY'];
export const ADMIN_KEY = 'SIGNALBOX_ADMIN_KEY';

/** Above the 64 MB that a task can hold. */
const MAX_EVENT_CHARACTERS = 2 ** 27;

/** A running server. Keys come only from the environment, because other users can read a command line. */
export class Remote {
  private readonly url: string;
  private readonly keyVariable: string | undefined;

  constructor(
    { url = variable('SIGNALBOX_URL') ?? localUrl() }: RemoteOptions,
    private readonly keyVariables: string[],
  ) {
    if (!URL.canParse(url) || !/^https?:\/\/[^@?#]+$/.test(url)) {
      throw new CommandError('The URL must be http:// or https://, with no user, password or query', EXIT.usage);
    }
    this.url = url.replace(/\/+$/, '');
    this.keyVariable = keyVariables.find(variable);
    // The error of `fetch` would repeat the key.
    if (this.keyVariable && /[^\x21-\x7e]/.test(variable(this.keyVariable) ?? '')) {
      throw new CommandError(`${this.keyVariable} must be ASCII text without spaces`, EXIT.usage);
    }
  }

  /** Undefined for a reply that has no body. */
  async rest<Reply>(method: string, path: string, body?: object): Promise<Reply> {
    return (await this.read(await this.fetch(method, path, body))) as Reply;
  }

  async call<Result>(path: string, method: string, params: object): Promise<Result> {
    return (await this.rest<{ result: Result }>('POST', path, envelope(method, params))).result;
  }

  async *stream(path: string, method: string, params: object): AsyncGenerator<JsonObject> {
    const response = await this.fetch('POST', path, envelope(method, params));
    if (!response.body || !response.headers.get('content-type')?.startsWith('text/event-stream')) {
      await this.read(response);
      throw this.notSignalbox(response);
    }
    const events = response.body
      .pipeThrough(new TextDecoderStream())
      .pipeThrough(new EventSourceParserStream({ maxBufferSize: MAX_EVENT_CHARACTERS }));
    try {
      for await (const { data } of events) {
        const { result, error } = JSON.parse(data) as { result: JsonObject; error?: unknown };
        if (error) throw new CommandError(messageOf(error));
        yield result;
      }
    } catch (error) {
      throw new CommandError(`The stream broke off: ${messageOf(error)}`);
    }
  }

  private async fetch(method: string, path: string, body?: object): Promise<Response> {
    const key = this.keyVariable && variable(this.keyVariable);
    const headers = {
      ...(body && { 'Content-Type': 'application/json' }),
      ...(key && { Authorization: `Bearer ${key}` }),
    };
    try {
      return await fetch(this.url + path, { method, headers, body: body && JSON.stringify(body), redirect: 'error' });
    } catch (error) {
      const cause = messageOf((error as Error).cause ?? error) || 'the connection failed';
      throw new CommandError(`Cannot reach ${this.url}: ${cause}. Start it with "signalbox serve", or pass --url.`);
    }
  }

  private async read(response: Response): Promise<JsonObject | undefined> {
    if (response.status === 204) return undefined;
    const body: unknown = await response.json().catch(() => undefined);
    if (!isJsonObject(body)) throw this.notSignalbox(response);
    if (response.ok && body.error === undefined) return body;
    const problem = messageOf(body.message ?? body.error ?? `HTTP ${response.status}`);
    if (response.status !== 401 && response.status !== 403) throw new CommandError(problem);
    const hint = this.keyVariable ? `The key came from ${this.keyVariable}.` : `Set ${this.keyVariables[0] ?? ''}.`;
    throw new CommandError(`${problem}\n${hint}`);
  }

  private notSignalbox({ status }: Response): CommandError {
    return new CommandError(`${this.url} answered with HTTP ${status}, and not as Signalbox does. Check --url.`);
  }
}

function envelope(method: string, params: object): object {
  return { jsonrpc: '2.0', id: 1, method, params };
}

function variable(name: string): string | undefined {
  return readVariable(process.env, name);
}

/** Where `signalbox serve` listens, given the same environment. */
function localUrl(): string {
  const defaults = new Environment();
  const host = variable('HOST') ?? defaults.HOST;
  return originOf(isWildcard(host) ? defaults.HOST : host, Number(variable('PORT') ?? defaults.PORT));
}
