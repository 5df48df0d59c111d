import { unescape } from 'node:querystring';
import type { Dispatcher } from 'undici';
import { ByteCollector } from '../common/byte-collector.js';
import type { ProviderSettings } from '../config/provider-settings.js';
import { secretsAround } from '../config/secrets.js';
import type { CallListener, ChatRequest, ListedModel, ProviderCall, ProviderFailure } from './adapter.js';
import { Exchange } from './exchange.js';
import { httpFailure, networkFailure, unavailable } from './failures.js';
import { redact } from './redact.js';
import { parseJson } from './wire/parse-json.js';
import type { Wire } from './wire/wire.js';

const LISTING_TIMEOUT = 15_000;
const MAX_LISTING_BYTES = 8 * 2 ** 20;

export type Endpoint = Pick<ProviderSettings, 'kind' | 'baseUrl' | 'preset' | 'headers' | 'maxTokensField'>;

/** One provider's API. */
export class ProviderClient {
  private readonly origin: string;
  private readonly basePath: string;
  private readonly query: string;
  private readonly defaultHeaders: Record<string, string> = { 'content-type': 'application/json' };
  private readonly ownHeaders: Record<string, string>;
  private readonly secrets: string[];

  constructor(
    private readonly dispatcher: Dispatcher,
    private readonly wire: Wire,
    { baseUrl, headers = {} }: Endpoint,
  ) {
    const url = new URL(baseUrl);
    this.origin = url.origin;
    this.basePath = url.pathname.replace(/\/+$/, '');
    this.query = url.search.slice(1);
    this.ownHeaders = Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]));
    this.secrets = secretsAround(baseUrl, headers);
    if (url.username || url.password) {
      const login = Buffer.from(unescape(`${url.username}:${url.password}`)).toString('base64');
      this.defaultHeaders.authorization = `Basic ${login}`;
      this.secrets.push(login);
    }
  }

  /** Never throws, and never calls the listener before it returns. */
  call(request: ChatRequest, apiKey: string | undefined, listener: CallListener): ProviderCall {
    const secrets = this.secretsWith(apiKey);
    const exchange = new Exchange({ wire: this.wire, request, secrets }, listener);
    try {
      const { path, body } = this.wire.request(request);
      const options = this.address(path, apiKey, body);
      if (request.traceparent) Object.assign(options.headers as object, { traceparent: request.traceparent });
      this.dispatcher.dispatch(options, exchange);
    } catch (error) {
      // Only the wire throws: undici reports its own errors to the exchange.
      exchange.failSoon({ kind: 'bad_request', message: (error as Error).message });
    }
    return exchange;
  }

  /** Never rejects. */
  async listModels(apiKey: string | undefined): Promise<ListedModel[] | ProviderFailure> {
    const signal = AbortSignal.timeout(LISTING_TIMEOUT);
    try {
      const request = { ...this.address(this.wire.modelsPath, apiKey), signal };
      const { statusCode, headers, body } = await this.dispatcher.request(request);
      const list = new ByteCollector();
      for await (const chunk of body as AsyncIterable<Buffer>) {
        list.add(chunk);
        if (list.size > MAX_LISTING_BYTES) return unavailable('the list is larger than 8 MiB');
      }
      const text = list.take().toString();
      if (statusCode >= 300) return redact(httpFailure(statusCode, text, headers), this.secretsWith(apiKey));
      return (
        this.wire.readModels(parseJson(text)) ?? unavailable('the response is not a list of models; check baseUrl')
      );
    } catch (error) {
      return signal.aborted ? unavailable(`no answer within ${LISTING_TIMEOUT} ms`) : networkFailure(error as Error);
    }
  }

  private secretsWith(apiKey: string | undefined): string[] {
    return apiKey ? [apiKey, ...this.secrets] : this.secrets;
  }

  private address(path: string, apiKey: string | undefined, body?: string): Dispatcher.DispatchOptions {
    return {
      origin: this.origin,
      method: body === undefined ? 'GET' : 'POST',
      path: this.basePath + path + (this.query && (path.includes('?') ? '&' : '?') + this.query),
      headers: { ...this.defaultHeaders, ...this.wire.headers(apiKey), ...this.ownHeaders },
      body,
      // The router decides how long an answer may take.
      headersTimeout: 0,
      bodyTimeout: 0,
    };
  }
}
