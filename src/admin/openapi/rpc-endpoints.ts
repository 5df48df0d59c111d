import type { JsonObject } from '../../common/json.js';
import type { Dialect } from '../../rpc/dialects/dialect.js';
import { omniRoute } from '../../rpc/dialects/omniroute/dialect.js';
import { taskApi } from '../../rpc/dialects/task-api/dialect.js';
import { v03 } from '../../rpc/dialects/v03/dialect.js';
import { v1 } from '../../rpc/dialects/v1/dialect.js';
import { anyObject, described, enumOf, shape, string } from '../http/schemas.js';
import { RPC_ID } from './a2a-schemas.js';
import { type Endpoint, ref } from './operation.js';

const VERSION_HEADER = { 'A2A-Version': '`1.0` or `0.3`. Without it, the request itself shows which.' };

const messages = [{ role: 'user', content: 'Hello' }];

function call(method: string, params: JsonObject): JsonObject {
  return { jsonrpc: '2.0', id: 1, method, params };
}

function door(...dialects: Dialect[]) {
  const method = enumOf(dialects.flatMap(({ methods }) => [...methods.keys()]));
  const params = { anyOf: [ref('SendParams'), described(anyObject, "Any other method's params.")] };
  return {
    method: 'POST',
    area: 'json-rpc',
    access: 'key',
    description: 'A streaming method answers with Server-Sent Events. Most errors come with status 200, in `error`.',
    bodySchema: shape({ jsonrpc: { const: '2.0' }, method }, { id: RPC_ID, params }),
    response: ref('RpcReply'),
    alsoAs: 'text/event-stream',
    errorSchema: ref('RpcReply'),
    errors: {
      429: "The key's rate or concurrency limit is reached.",
      503: 'A2A is switched off, or the server is busy.',
    },
  } as const;
}

const MCP: Endpoint = {
  ...door(),
  path: '/mcp',
  area: 'mcp',
  summary: 'Call the skills as MCP tools',
  description:
    'Streamable HTTP. A call with a `progressToken` is answered with Server-Sent Events, a notification with 202.',
  headers: {
    'MCP-Protocol-Version': 'The version that `initialize` agreed on.',
    'Mcp-Session-Id': 'From the reply to `initialize`. Only cancelling a call needs it.',
  },
  bodySchema: shape({ jsonrpc: { const: '2.0' }, method: string }, { id: RPC_ID, params: anyObject }),
  response: shape({ jsonrpc: { const: '2.0' }, id: RPC_ID }, { result: anyObject, error: anyObject }),
};

export function rpcEndpoints(skill: string): Endpoint[] {
  const standard = { ...door(v1, v03, omniRoute), headers: VERSION_HEADER };
  const hello = (messageId: string) => ({ message: { messageId, role: 'ROLE_USER', parts: [{ text: 'Hello' }] } });
  return [
    {
      ...standard,
      path: '/a2a',
      summary: "Call A2A 1.0, A2A 0.3 or OmniRoute's dialect",
      examples: {
        'A2A 1.0': call('SendMessage', hello('hello-1')),
        'A2A 1.0, streamed': call('SendStreamingMessage', hello('hello-2')),
        'A2A 0.3': call('message/send', {
          message: { kind: 'message', messageId: 'hello-3', role: 'user', parts: [{ kind: 'text', text: 'Hello' }] },
        }),
        OmniRoute: call('message/send', { skill, messages }),
      },
    },
    {
      ...standard,
      path: '/skills/{skill}/a2a',
      summary: 'The same, with every message going to one skill',
      params: { skill },
      example: call('SendMessage', hello('hello-4')),
    },
    {
      ...door(taskApi),
      path: '/api/a2a',
      summary: 'Call the task.* methods',
      examples: {
        'task.create': call('task.create', { skill, messages }),
        'task.list': call('task.list', { limit: 10 }),
        'task.stats': call('task.stats', {}),
        'ticket.create': call('ticket.create', {}),
      },
    },
    {
      method: 'GET',
      path: '/api/a2a',
      area: 'json-rpc',
      access: 'key',
      summary: "Start a task from a browser's EventSource",
      description: 'It needs `Accept: text/event-stream`. Any other parameter is an option of the skill.',
      querySchema: shape(
        {
          method: { ...enumOf(['task.create']), examples: ['task.create'] },
          message: { ...string, examples: ['Hello'] },
        },
        { skill: string, ticket: described(string, 'From `ticket.create`, in place of a key.') },
      ),
      mediaType: 'text/event-stream',
      response: string,
      errorSchema: ref('RpcReply'),
    },
    {
      ...MCP,
      examples: {
        'tools/list': call('tools/list', {}),
        'tools/call': call('tools/call', { name: skill, arguments: { message: 'Hello' } }),
      },
    },
  ];
}
