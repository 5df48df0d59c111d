import { type Dispatcher, errors } from 'undici';
import { appendText } from '../common/append-text.js';
import type {
  CallListener,
  ChatRequest,
  FinishReason,
  ProviderCall,
  ProviderFailure,
  ResponseHeaders,
} from './adapter.js';
import {
  type BodyReader,
  ErrorBodyReader,
  EventStreamReader,
  MAX_ANSWER_SIZE,
  type ReadingSink,
  TOO_LARGE,
  WholeBodyReader,
} from './body-readers.js';
import { embeddedFailure, networkFailure, unavailable } from './failures.js';
import { redact } from './redact.js';
import { firstHeader } from './retry-after.js';
import type { Reading, Wire } from './wire/wire.js';

/** How long a response may stay open after its last frame before its connection is given up. */
const LINGER_MS = 1000;

export interface ExchangeOptions {
  wire: Wire;
  request: ChatRequest;
  secrets: readonly string[];
}

/** One HTTP call to a provider: undici's callbacks in, the listener's out. */
export class Exchange implements Dispatcher.DispatchHandler, ProviderCall, ReadingSink {
  /** Unset once the call is over, which silences all that follows. */
  private listener: CallListener | undefined;
  /** Set while the request holds a connection. */
  private controller: Dispatcher.DispatchController | undefined;
  private reader: BodyReader | undefined;
  private finish: Reading['finish'];
  /** Gathers the answer to a whole call, even if the provider streams it. */
  private readonly whole: (Reading & { text: string; reasoning: string }) | undefined;
  private linger: NodeJS.Timeout | undefined;

  constructor(
    private readonly options: ExchangeOptions,
    listener: CallListener,
  ) {
    this.listener = listener;
    this.whole = options.request.stream ? undefined : { text: '', reasoning: '' };
  }

  abort(): void {
    // A finished call keeps its connection for the next one.
    if (!this.listener) return;
    this.listener = undefined;
    this.disconnect();
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    this.controller = controller;
    if (!this.listener) this.disconnect();
  }

  onResponseStart(controller: Dispatcher.DispatchController, status: number, headers: ResponseHeaders): void {
    if (status < 200) return;
    // They would keep the whole first packet in memory for as long as the answer streams.
    controller.rawHeaders = null;
    this.reader = this.readerFor(status, headers);
    this.listener?.onResponse(status, headers);
  }

  onResponseData(_controller: unknown, chunk: Buffer): void {
    if (this.listener) this.reader?.write(chunk);
  }

  onResponseEnd(): void {
    this.release();
    // undici reports a proxy's 407 as an error, and then ends the response as well.
    if (!this.reader) return;
    if (this.listener) this.reader.end(true);
    this.conclude();
  }

  onResponseError(_controller: unknown, error: Error): void {
    this.release();
    if (!this.listener) return;
    if (this.reader) {
      this.reader.end(false);
      this.conclude(networkFailure(error));
    } else {
      this.failSoon(networkFailure(error));
    }
  }

  accept(reading: Reading): void {
    if (!this.listener) return;
    if (this.whole) {
      this.whole.text = appendText(this.whole.text, reading.text ?? '');
      this.whole.reasoning = appendText(this.whole.reasoning, reading.reasoning ?? '');
      this.whole.usage = reading.usage ?? this.whole.usage;
      if (this.whole.text.length + this.whole.reasoning.length > MAX_ANSWER_SIZE) this.fail(TOO_LARGE);
    } else {
      this.announce(reading);
    }
    // A later good reason never hides an abnormal one.
    if (reading.finish && typeof this.finish !== 'object') this.finish = reading.finish;
    if (reading.error !== undefined) this.fail(embeddedFailure(reading.error, this.options.request));
    else if (reading.last) this.conclude();
  }

  fail(failure: ProviderFailure): void {
    if (this.whole) this.announce({ ...this.whole, text: '' });
    const { listener } = this;
    this.abort();
    listener?.onFailure(redact(failure, this.options.secrets));
  }

  /** For failures that can arise while `call()` is still on the stack. */
  failSoon(failure: ProviderFailure): void {
    queueMicrotask(() => this.fail(failure));
  }

  private readerFor(status: number, headers: ResponseHeaders): BodyReader {
    const { wire, request } = this.options;
    if (status >= 300) return new ErrorBodyReader(status, headers, request, this);
    const type = firstHeader(headers, 'content-type').toLowerCase();
    const isStream = request.stream ? !type.startsWith('application/json') : type.startsWith('text/event-stream');
    return isStream ? new EventStreamReader(wire, this) : new WholeBodyReader(wire, this);
  }

  private announce({ reasoning, text, usage }: Reading): void {
    if (reasoning) this.listener?.onReasoning(reasoning);
    if (text) this.listener?.onText(text);
    if (usage) this.listener?.onUsage(usage);
  }

  /** Nothing more will come. A good finish reason means that the answer is whole, even if the usage was cut off. */
  private conclude(cause?: ProviderFailure): void {
    if (!this.listener) return;
    const { finish } = this;
    if (finish === undefined) this.fail(cause ?? unavailable('the response ended before the answer was finished'));
    else if (typeof finish === 'object') this.fail(unavailable(`the provider stopped early (${finish.abnormal})`));
    else this.succeed(finish);
  }

  private succeed(reason: FinishReason): void {
    if (this.whole) this.announce(this.whole);
    const { listener } = this;
    this.listener = undefined;
    if (this.controller) this.linger = setTimeout(() => this.disconnect(), LINGER_MS).unref();
    listener?.onFinish(reason);
  }

  private disconnect(): void {
    this.controller?.abort(new errors.RequestAbortedError());
  }

  private release(): void {
    this.controller = undefined;
    clearTimeout(this.linger);
  }
}
