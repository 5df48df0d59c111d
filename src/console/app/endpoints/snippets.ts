import type { Server } from '../api/types.js';
import { curlCall, curlFor, userMessage } from '../curl.js';

export function snippetsFor(server: Server): Record<string, string> {
  const { baseUrl, keyless } = server;
  const headers = keyless ? '{}' : '{ Authorization: `Bearer ${process.env.SIGNALBOX_API_KEY}` }';
  const omniRoute = {
    jsonrpc: '2.0',
    id: 1,
    method: 'message/send',
    params: { messages: [{ role: 'user', content: 'Hello' }] },
  };
  return {
    curl: curlFor(server, { message: userMessage('Hello'), metadata: { budget: 0.05 } }),
    'A2A SDK': `import { SendMessageRequest } from '@a2a-js/sdk';
import { ClientFactory } from '@a2a-js/sdk/client';

const client = await new ClientFactory().createFromUrl(${JSON.stringify(`${baseUrl}/`)});
const message = { messageId: crypto.randomUUID(), role: 'ROLE_USER', parts: [{ text: 'Hello' }] };
const serviceParameters = ${headers};
console.log(await client.sendMessage(SendMessageRequest.fromJSON({ message }), { serviceParameters }));`,
    MCP: `import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';

const client = new Client({ name: 'my-agent', version: '1.0.0' });
const requestInit = { headers: ${headers} };
await client.connect(new StreamableHTTPClientTransport(new URL(${JSON.stringify(`${baseUrl}/mcp`)}), { requestInit }));
console.log(await client.listTools());
await client.close();`,
    OmniRoute: curlCall(server, omniRoute),
  };
}
