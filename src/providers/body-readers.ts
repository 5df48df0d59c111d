import { StringDecoder } from 'node:string_decoder';
import { createParser, type EventSourceParser, type ParseError } from 'eventsource-parser';
import { ByteCollector } from '../common/byte-collector.js';
import type { ProviderFailure, ResponseHeaders, Usage } from './adapter.js';
import type { CallerInput } from './echo.js';
import { httpFailure, unavailable } from './failures.js';
import { FramePattern } from './frame-pattern.js';
import type { Reading, Wire } from './wire/wire.js';

export const MAX_ANSWER_SIZE = 16 * 1024 * 1024;
const MAX_ERROR_BYTES = 64 * 1024;

/** Some providers vary every frame, and learning a pattern costs a second parse. */
const MOST_PATTERNS = 4;

export const TOO_LARGE: Readonly<ProviderFailure> = unavailable('the answer is larger than 16 MiB');
const UNREADABLE: Readonly<ProviderFailure> = unavailable('the response is not in the expected format');

export interface ReadingSink {
  accept(reading: Reading): void;
  fail(failure: ProviderFailure): void;
}

/** Turns the bytes of one response into readings. */
export interface BodyReader {
  write(chunk: Buffer): void;
  /** `complete` is false when the connection broke first. */
  end(complete: boolean): void;
}

export class EventStreamReader implements BodyReader {
  private readonly decoder = new StringDecoder('utf8');
  private readonly parser: EventSourceParser;
  private usage: Usage | undefined;
  private pattern: FramePattern | undefined;
  private patternsTried = 0;
  private ended = false;

  constructor(
    private readonly wire: Wire,
    private readonly sink: ReadingSink,
  ) {
    this.parser = createParser({
      maxBufferSize: MAX_ANSWER_SIZE,
      onEvent: ({ data, event }) => this.readFrame(data, event),
      onError: (error) => this.readOddity(error),
    });
  }

  write(chunk: Buffer): void {
    this.parser.feed(this.decoder.write(chunk));
  }

  end(): void {
    this.ended = true;
    // The last frame may lack its blank line.
    this.parser.feed('\n\n');
  }

  private readFrame(data: string, event: string | undefined): void {
    const text = this.pattern?.textIn(data, event);
    if (text !== undefined) return this.sink.accept({ text });
    const reading = this.wire.readFrame(data, event, this.usage);
    if (reading?.text && this.patternsTried++ < MOST_PATTERNS)
      this.pattern = FramePattern.of(this.wire, data, event, reading);
    if (reading?.usage) this.usage = reading.usage;
    if (reading) this.sink.accept(reading);
    // Half a frame at the very end is a cut, which the sink judges by what came before.
    else if (!this.ended) this.sink.fail(UNREADABLE);
  }

  private readOddity({ type, field, value = '', line = '' }: ParseError): void {
    if (type === 'max-buffer-size-exceeded') this.sink.fail(TOO_LARGE);
    // Errors outside the SSE grammar: llama.cpp's own field, and a bare line of JSON.
    else if (field === 'error') this.readFrame(value, 'error');
    else if (field === '{"error"') this.readFrame(line, 'error');
  }
}

abstract class BufferingReader implements BodyReader {
  private readonly body = new ByteCollector();

  constructor(private readonly limit: number) {}

  write(chunk: Buffer): void {
    this.body.add(chunk);
    if (this.body.size > this.limit) this.overflow();
  }

  abstract end(complete: boolean): void;

  protected abstract overflow(): void;

  protected text(): string {
    return this.body.take().toString();
  }
}

export class WholeBodyReader extends BufferingReader {
  constructor(
    private readonly wire: Wire,
    private readonly sink: ReadingSink,
  ) {
    super(MAX_ANSWER_SIZE);
  }

  end(complete: boolean): void {
    const reading = this.wire.readWhole(this.text());
    if (reading) this.sink.accept(reading);
    else if (complete) this.sink.fail(UNREADABLE);
  }

  protected overflow(): void {
    this.sink.fail(TOO_LARGE);
  }
}

/** Judges by as much of the body as arrives and fits: the status still counts when the rest is lost. */
export class ErrorBodyReader extends BufferingReader {
  constructor(
    private readonly status: number,
    private readonly headers: ResponseHeaders,
    private readonly input: CallerInput,
    private readonly sink: ReadingSink,
  ) {
    super(MAX_ERROR_BYTES);
  }

  end(): void {
    this.sink.fail(httpFailure(this.status, this.text(), this.headers, this.input));
  }

  protected overflow(): void {
    this.end();
  }
}
