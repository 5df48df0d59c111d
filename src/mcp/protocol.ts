import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import {
  type CallToolRequest,
  CallToolRequestSchema,
  type CallToolResult,
  CancelledNotificationSchema,
  ClientRequestSchema,
  JSONRPCMessageSchema,
  type JSONRPCMessage,
  type JSONRPCRequest,
  ListToolsRequestSchema,
  type RequestId,
  type ServerNotification,
  SUPPORTED_PROTOCOL_VERSIONS,
} from '@modelcontextprotocol/sdk/types.js';
import { type Observable, tap } from 'rxjs';
import { excerpt, RequestError } from '../common/errors.js';
import { VERSION } from '../common/version.js';
import type { Exchange } from './exchange.js';
import { Progress } from './progress.js';
import { type OpenRequest, SharedTransport } from './shared-transport.js';
import type { Tools } from './tools.js';

const UNSENT: CallToolResult = { content: [] };

/** All that runs the SDK's code. Import it dynamically, so that a server without MCP calls does not load the SDK. */
export class Protocol {
  private readonly transport = new SharedTransport();

  private constructor(private readonly tools: Tools) {}

  static async start(tools: Tools): Promise<Protocol> {
    const protocol = new Protocol(tools);
    const { transport } = protocol;
    // The tools differ from caller to caller, which takes the low-level server.
    const { server } = new McpServer({ name: 'signalbox', version: VERSION }, { capabilities: { tools: {} } });
    server.setRequestHandler(ListToolsRequestSchema, (_request, { requestId }) => {
      const open = transport.find(requestId);
      return { tools: open ? tools.list(open.exchange.caller) : [] };
    });
    server.setRequestHandler(CallToolRequestSchema, ({ params }, { requestId, sendNotification }) => {
      const open = transport.find(requestId);
      return open ? protocol.callTool(open, params, sendNotification) : UNSENT;
    });
    await server.connect(transport);
    return protocol;
  }

  checkVersion(version: string | undefined): void {
    if (version === undefined || SUPPORTED_PROTOCOL_VERSIONS.includes(version)) return;
    const message = `MCP version ${excerpt(version)} is not supported; use ${SUPPORTED_PROTOCOL_VERSIONS.join(', ')}`;
    throw new RequestError('version_not_supported', message);
  }

  read(body: unknown): JSONRPCMessage {
    const { data } = JSONRPCMessageSchema.safeParse(body);
    if (data) return data;
    const problem = Array.isArray(body)
      ? 'batches are not supported'
      : 'the body must be a JSON-RPC 2.0 message of MCP';
    throw new RequestError('invalid_request', `Invalid request: ${problem}`);
  }

  /** The request that a message cancels, if it cancels one. */
  cancelledBy(message: JSONRPCMessage): RequestId | undefined {
    return CancelledNotificationSchema.safeParse(message).data?.params.requestId;
  }

  /** Gives progress, then the response. A cancelled call has none. */
  answer(request: JSONRPCRequest, exchange: Exchange): Observable<JSONRPCMessage> {
    return this.transport.pass(request, exchange).pipe(tap((message) => 'error' in message && checkParams(request)));
  }

  private async callTool(
    { exchange, reply, left }: OpenRequest,
    { name, arguments: given = {}, _meta }: CallToolRequest['params'],
    notify: (notification: ServerNotification) => Promise<void>,
  ): Promise<CallToolResult> {
    const fail = (error: unknown) => reply.error(error);
    const progressToken = _meta?.progressToken;
    const progress =
      exchange.paused && progressToken !== undefined
        ? new Progress((report) => {
            notify({ method: 'notifications/progress', params: { progressToken, ...report } }).catch(fail);
          })
        : undefined;
    // A refusal goes past the SDK, which would lose its HTTP status and show an unexpected error's text.
    const result = await this.tools.call(exchange, name, given, progress && { progress, left }).catch(fail);
    if (!result) reply.complete();
    return result ?? UNSENT;
  }
}

/** The SDK reports bad params as an internal error, with its validator's whole report as the message. */
function checkParams(request: JSONRPCRequest): void {
  const schema = ClientRequestSchema.options.find(({ shape }) => shape.method.value === request.method);
  const issue = /^(initialize$|tools\/)/.test(request.method) && schema?.safeParse(request).error?.issues[0];
  if (issue) throw new RequestError('invalid_params', `Invalid params: ${issue.path.join('.')}: ${issue.message}`);
}
