import { randomUUID } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { JSONRPCRequest } from '@modelcontextprotocol/sdk/types.js';
import { Injectable } from '@nestjs/common';
import { lastValueFrom, map } from 'rxjs';
import { Authenticator } from '../auth/authenticator.js';
import { assertStillValid } from '../auth/caller.js';
import { RequestError, type RequestErrorKind } from '../common/errors.js';
import { headersFor, HTTP_STATUS, sendJson } from '../common/http.js';
import { StoredSettings } from '../database/stored-settings.js';
import { idOf, type RpcId } from '../rpc/envelope.js';
import { readJson } from '../rpc/request-body.js';
import { SseConnection } from '../streaming/sse-connection.js';
import { SseStreams } from '../streaming/sse-streams.js';
import { RequestObserver } from '../telemetry/request-observer.js';
import { Cancellations } from './cancellations.js';
import type { Exchange } from './exchange.js';
import type { Protocol } from './protocol.js';
import { Tools } from './tools.js';

/** Any other refusal is -32000. */
const CODES: Partial<Record<RequestErrorKind, number>> = {
  parse_error: -32700,
  invalid_request: -32600,
  too_large: -32600,
  unauthenticated: -32600,
  version_not_supported: -32600,
  invalid_params: -32602,
  unknown_skill: -32602,
  internal: -32603,
};

/** MCP's Streamable HTTP, with nothing kept from one request to the next. */
@Injectable()
export class McpHandler {
  private protocol: Promise<Protocol> | undefined;

  constructor(
    private readonly authenticator: Authenticator,
    private readonly settings: StoredSettings,
    private readonly tools: Tools,
    private readonly cancellations: Cancellations,
    private readonly streams: SseStreams,
    private readonly observer: RequestObserver,
  ) {}

  /** Never rejects. */
  async handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (request.method !== 'POST') return refuseMethod(response);
    const { headers } = request;
    let id: RpcId = null;
    try {
      const caller = await this.authenticator.authenticate(headers);
      const body = await readJson(request);
      id = idOf(body);
      if (!this.settings.get('a2aEnabled')) throw new RequestError('disabled', 'A2A is disabled, and MCP with it');
      const protocol = await (this.protocol ??= import('./protocol.js').then((it) => it.Protocol.start(this.tools)));
      assertStillValid(caller);
      protocol.checkVersion(headers['mcp-protocol-version']?.toString());
      const message = protocol.read(body);
      const session = headers['mcp-session-id']?.toString() || undefined;
      if ('method' in message && 'id' in message) {
        const exchange = { caller, session, requestId: message.id, origin: this.observer.originOf(headers) };
        return await this.answer(protocol, message, exchange, response);
      }
      const requestId = protocol.cancelledBy(message);
      if (requestId !== undefined) await this.cancellations.cancel({ caller, session, requestId });
      response.writeHead(202).end();
    } catch (error) {
      const { refusal, status, body } = this.failure(error, id, request);
      sendJson(response, status, body, headersFor(refusal));
    }
  }

  private async answer(
    protocol: Protocol,
    message: JSONRPCRequest,
    exchange: Exchange,
    response: ServerResponse,
  ): Promise<void> {
    const { method, params, id } = message;
    const wantsProgress = method === 'tools/call' && params?._meta?.progressToken !== undefined;
    if (wantsProgress && response.req.headers.accept?.includes('text/event-stream')) {
      return this.streams.send(
        response,
        (paused) => protocol.answer(message, { ...exchange, paused }).pipe(map((data) => ({ data }))),
        (error) => ({ data: this.failure(error, id, response.req).body }),
      );
    }
    const reply = await lastValueFrom(protocol.answer(message, exchange), { defaultValue: undefined });
    // A cancelled call gets no response, and only a stream can be empty.
    if (!reply) return new SseConnection(response).end();
    // The session is only a name for the client's request ids, so no node has to remember it.
    const opensSession = method === 'initialize' && 'result' in reply;
    sendJson(response, 200, reply, opensSession ? { 'Mcp-Session-Id': randomUUID() } : undefined);
  }

  private failure(error: unknown, id: RpcId, { headers }: IncomingMessage) {
    this.observer.failed(error, headers);
    const refusal = error instanceof RequestError ? error : new RequestError('internal', 'Internal error');
    const code = CODES[refusal.kind] ?? -32000;
    // Clients read a JSON-RPC error's code only from a reply with status 200.
    const status = code === CODES.invalid_params ? 200 : HTTP_STATUS[refusal.kind];
    return { refusal, status, body: { jsonrpc: '2.0', id, error: { code, message: refusal.message } } };
  }
}

/** This tells a client that there is no stream to GET, and no session to DELETE. */
function refuseMethod(response: ServerResponse): void {
  const error = { code: -32600, message: 'Invalid request: send MCP messages with POST' };
  sendJson(response, 405, { jsonrpc: '2.0', id: null, error }, { Allow: 'POST' });
}
