import type { IncomingMessage, ServerResponse } from 'node:http';
import { Injectable } from '@nestjs/common';
import { Authenticator } from '../auth/authenticator.js';
import type { Caller } from '../auth/caller.js';
import { RequestError } from '../common/errors.js';
import { closingOf, headersFor, sendJson } from '../common/http.js';
import { requestedVersion } from '../common/protocol-version.js';
import { SseConnection } from '../streaming/sse-connection.js';
import { SseStreams } from '../streaming/sse-streams.js';
import type { TaskUpdate } from '../tasks/task-update.js';
import { type Call, type CallContext, isStreamCall } from './call.js';
import { chooseDialect } from './dialects/choose-dialect.js';
import { type Dialect, resultFrame } from './dialects/dialect.js';
import { idOf, readEnvelope, type RpcId } from './envelope.js';
import { echoExtensions } from './extension-headers.js';
import { Operations } from './operations.js';
import { readJson } from './request-body.js';

/** What is known of a call so far, which is also all that an error reply has to go on. */
export interface Exchange {
  request: IncomingMessage;
  response: ServerResponse;
  dialect: Dialect;
  id: RpcId;
  method?: string;
}

/** How one path differs from `/a2a`. */
export interface Endpoint extends Pick<CallContext, 'skill' | 'management'> {
  /** Its only dialect. */
  dialect?: Dialect;
}

/** JSON-RPC on Node's own request and response: Express would cost several times the work done here. */
@Injectable()
export class JsonRpcHandler {
  constructor(
    private readonly authenticator: Authenticator,
    private readonly operations: Operations,
    private readonly streams: SseStreams,
  ) {}

  /** Never rejects. */
  async handle(request: IncomingMessage, response: ServerResponse, endpoint?: Endpoint): Promise<void> {
    if (request.method !== 'POST') return refuseMethod(request, response);
    const version = requestedVersion(request);
    const exchange: Exchange = {
      request,
      response,
      dialect: endpoint?.dialect ?? chooseDialect(version, undefined),
      id: null,
    };
    try {
      const caller = await this.authenticator.authenticate(request.headers);
      const body = await readJson(request);
      exchange.dialect = endpoint?.dialect ?? chooseDialect(version, body);
      exchange.id = idOf(body);
      const { method, params } = readEnvelope(body);
      exchange.method = method;
      const context = this.operations.begin(version, request.headers);
      context.skill = endpoint?.skill;
      context.management = endpoint?.management;
      context.left = closingOf(request);
      echoExtensions(response, context);

      const decode = exchange.dialect.methods.get(method);
      if (!decode) throw new RequestError('method_not_found', `Method not found: ${method}`, { field: 'method' });
      await this.answer(exchange, caller, decode(params, context), context);
    } catch (error) {
      this.fail(exchange, error);
    }
  }

  /** Rejects if the call fails before any of its reply is sent. */
  async answer(
    exchange: Exchange,
    caller: Caller,
    call: Call,
    context: CallContext,
    eventId?: (update: TaskUpdate) => string,
  ): Promise<void> {
    const { request, response, dialect, id, method } = exchange;
    if (!isStreamCall(call))
      return sendJson(response, 200, resultFrame(await this.operations.run(caller, call, context), id));
    return this.streams.send(
      response,
      this.operations.events(caller, call, context, (payload) => dialect.frame(payload, id), eventId),
      (cause) => ({
        data: {
          jsonrpc: '2.0',
          id,
          error: dialect.failure(this.operations.toRequestError(cause, request.headers), method).error,
        },
      }),
    );
  }

  fail({ request, response, dialect, id, method = '' }: Exchange, thrown: unknown): void {
    const cause = this.operations.toRequestError(thrown, request.headers);
    const { status, error } = dialect.failure(cause, method);
    const body = { jsonrpc: '2.0', id, error };
    if (status === 200 && dialect.streamsErrorsOf?.includes(method) && request.headers.accept === 'text/event-stream') {
      const connection = new SseConnection(response);
      connection.send({ data: body });
      connection.end();
    } else {
      sendJson(response, status, body, headersFor(cause));
    }
  }
}

function refuseMethod({ method }: IncomingMessage, response: ServerResponse): void {
  const allow = { Allow: 'POST, OPTIONS' };
  if (method === 'OPTIONS') return void response.writeHead(204, allow).end();
  const error = { code: -32600, message: 'Invalid request: send JSON-RPC calls with POST' };
  sendJson(response, 405, { jsonrpc: '2.0', id: null, error }, allow);
}
