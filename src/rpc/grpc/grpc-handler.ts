import type { IncomingHttpHeaders } from 'node:http';
import {
  Metadata,
  type sendUnaryData,
  type ServerInterceptingCall,
  type ServerInterceptingCallInterface,
  type ServerUnaryCall,
  type ServerWritableStream,
  type StatusObject,
} from '@grpc/grpc-js';
import { BehaviorSubject, defer, filter, fromEvent, map, NEVER, of, switchMap, takeUntil, timer } from 'rxjs';
import type { Authenticator } from '../../auth/authenticator.js';
import type { Caller } from '../../auth/caller.js';
import { messageOf, RequestError } from '../../common/errors.js';
import { MAX_NESTING, nestsTooDeep } from '../../common/json.js';
import { requestedVersion } from '../../common/protocol-version.js';
import { requestIdOf } from '../../common/request-id.js';
import type { Config } from '../../config/config.js';
import type { StreamCall, UnaryCall } from '../call.js';
import type { Operations } from '../operations.js';
import { ReadGate } from './read-gate.js';
import type { GrpcMethod } from './service.js';

type Unary = ServerUnaryCall<Buffer, Buffer>;
type Stream = ServerWritableStream<Buffer, Buffer>;

/** Answers gRPC calls. It is given their bytes, so that bad ones get an error of ours. */
export class GrpcHandler {
  private readonly readGate = new ReadGate();
  private readonly callers = new WeakMap<Metadata, Caller>();

  constructor(
    private readonly authenticator: Authenticator,
    private readonly operations: Operations,
    private readonly config: Config,
  ) {}

  /** Runs ahead of `unary` and `stream`, when only the call's headers have come. */
  admit(method: GrpcMethod, call: ServerInterceptingCallInterface): ServerInterceptingCall {
    return this.readGate.intercept(
      call,
      async (metadata) => {
        const caller = await this.authenticator.authenticate(headersOf(call, metadata));
        this.callers.set(metadata, caller);
        return caller;
      },
      (error, metadata) => this.failure(method, error, headersOf(call, metadata)),
    );
  }

  /** Never rejects. */
  async unary(method: GrpcMethod, exchange: Unary, reply: sendUnaryData<Buffer>): Promise<void> {
    const given = headersOf(exchange, exchange.metadata);
    try {
      const { caller, call, context, headers } = this.begin(method, exchange, given);
      context.left = defer(() => (exchange.cancelled ? of(undefined) : fromEvent(exchange, 'cancelled')));
      const response = serialize(method, await this.operations.run(caller, call as UnaryCall, context));
      exchange.sendMetadata(headers);
      reply(null, response);
    } catch (error) {
      reply(this.failure(method, error, given));
    }
  }

  stream(method: GrpcMethod, exchange: Stream): void {
    const given = headersOf(exchange, exchange.metadata);
    const paused = new BehaviorSubject(false);
    const stalled = paused.pipe(
      switchMap((full) => (full ? timer(this.config.streams.stallTimeout) : NEVER)),
      map(() => {
        throw new RequestError('unavailable', 'The stream was dropped because it was not being read');
      }),
    );
    const subscription = defer(() => of(this.begin(method, exchange, given)))
      .pipe(
        switchMap(({ caller, call, context, headers }) => {
          exchange.sendMetadata(headers);
          const streamed = call as StreamCall;
          return this.operations.stream(caller, streamed, context, paused).pipe(map(streamed.encode));
        }),
        filter((payload) => payload !== undefined),
        map((payload) => serialize(method, payload)),
        takeUntil(stalled),
      )
      .subscribe({
        next: (response) => {
          if (!exchange.write(response) && !paused.value) paused.next(true);
        },
        complete: () => exchange.end(),
        error: (error: unknown) => exchange.emit('error', this.failure(method, error, given)),
      });
    subscription.add(this.operations.observer.grpcStreamOpened());
    exchange.on('drain', () => paused.next(false));
    exchange.once('close', () => subscription.unsubscribe());
  }

  private failure(method: GrpcMethod, error: unknown, given: IncomingHttpHeaders): StatusObject {
    const status = method.failure(this.operations.toRequestError(error, given));
    status.metadata.set('x-request-id', requestIdOf(given));
    return status;
  }

  private begin(method: GrpcMethod, exchange: Unary | Stream, given: IncomingHttpHeaders) {
    const caller = this.callers.get(exchange.metadata) as Caller;
    const context = this.operations.begin(requestedVersion({ headers: given }), given);
    // The extended card builds its HTTP addresses from this.
    context.host = exchange.getHost().replace(/(:\d+)?$/, `:${this.config.port}`);
    const headers = new Metadata();
    headers.set('x-request-id', requestIdOf(given));
    if (context.extensions.length > 0) {
      headers.set('a2a-extensions' in given ? 'a2a-extensions' : 'x-a2a-extensions', context.extensions.join(', '));
    }
    return { caller, context, headers, call: method.decode(parse(method, exchange.request), context) };
  }
}

function headersOf(call: Pick<Unary, 'getHost'>, metadata: Metadata): IncomingHttpHeaders {
  const entries = Object.entries(metadata.toJSON()).map(([name, values]) => [name, values.join(', ')] as const);
  return { ...Object.fromEntries(entries), host: call.getHost() };
}

/** By way of JSON text, so that the limit on nesting holds and no NaN reaches a decoder. */
function parse(method: GrpcMethod, bytes: Buffer): unknown {
  let json: string;
  try {
    json = JSON.stringify(method.toJson(method.definition.requestDeserialize(bytes)));
  } catch (error) {
    throw new RequestError('parse_error', `Parse error: ${messageOf(error)}`);
  }
  if (!nestsTooDeep(json)) return JSON.parse(json);
  throw new RequestError('invalid_request', `Invalid request: the message nests more than ${MAX_NESTING} deep`);
}

function serialize(method: GrpcMethod, result: unknown): Buffer {
  return method.definition.responseSerialize(method.write(result));
}
