import { randomUUID } from 'node:crypto';
import { SendMessageRequest } from '@a2a-js/sdk';
import { type Client, ClientFactory } from '@a2a-js/sdk/client';
import type { JsonObject } from '../common/json.js';

const STOPS: [title: string, prompt: string, options: JsonObject][] = [
  ['A streamed task', 'Write a hello world in Python', { model: 'auto', budget: 0.01 }],
  ['A failover: the first provider is down', 'Explain quantum computing', { combo: 'failover' }],
  ['A budget that no model fits', 'Write a novel', { budget: 0.000001 }],
];

/** Calls the server as any agent would, through the official client. */
export async function tour(url: string, key: string): Promise<void> {
  const client = await new ClientFactory().createFromUrl(url);
  for (const [title, prompt, options] of STOPS) {
    console.log(`\n${title}\n  sent:   ${JSON.stringify(prompt)} with ${JSON.stringify(options)}`);
    await show(client, key, prompt, options);
  }
}

async function show(client: Client, key: string, text: string, metadata: JsonObject): Promise<void> {
  const message = { messageId: randomUUID(), role: 'ROLE_USER', parts: [{ text }] };
  const request = SendMessageRequest.fromJSON({ message, metadata });
  const serviceParameters = { Authorization: `Bearer ${key}` };
  for await (const { payload } of client.sendMessageStream(request, { serviceParameters })) {
    if (payload?.$case === 'artifactUpdate') {
      const { artifact, append, lastChunk } = payload.value;
      const words = artifact?.parts.map(({ content }) => (content?.$case === 'text' ? content.value : '')).join('');
      process.stdout.write(`${append ? '' : '  answer: '}${words ?? ''}${lastChunk ? '\n' : ''}`);
    } else if (payload?.$case === 'statusUpdate' && payload.value.metadata) {
      const result = payload.value.metadata as { routing_explanation: string; resilience_trace: JsonObject[] };
      const trace = result.resilience_trace.map(({ event, provider }) => `${String(event)} ${String(provider)}`);
      console.log(`  route:  ${result.routing_explanation}`);
      if (trace.length > 1) console.log(`  trace:  ${trace.join(' → ')}`);
    }
  }
}

export function curlLines(url: string, key: string): string[] {
  const call = (method: string, params: JsonObject) =>
    `curl -N ${url}/a2a -H 'Authorization: Bearer ${key}' -H 'Content-Type: application/json' \\\n  -d '${JSON.stringify({ jsonrpc: '2.0', id: 1, method, params })}'`;
  return [
    `curl ${url}/.well-known/agent-card.json`,
    call('SendStreamingMessage', { message: { messageId: 'demo-1', role: 'ROLE_USER', parts: [{ text: 'Hello' }] } }),
    call('message/send', { messages: [{ role: 'user', content: 'Hello' }], metadata: { combo: 'fast-coding' } }),
  ];
}
