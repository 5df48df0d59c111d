import { once } from 'node:events';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { askForInput, complete, Skill } from '../../src/index.js';
import { Agent } from '../support/agent.js';
import { cleanUp, KEY } from '../support/signalbox.js';
import { eventually } from '../support/waiting.js';

/** The official client. `errors` holds whatever it could not make sense of. */
export async function connect(url: string, key: string | null = KEY, options = {}) {
  const client = new Client({ name: 'test', version: '1' });
  const errors: Error[] = [];
  client.onerror = (error) => errors.push(error);
  const requestInit = { headers: { ...(key && { authorization: `Bearer ${key}` }) } };
  await client.connect(new StreamableHTTPClientTransport(new URL(`${url}/mcp`), { requestInit, ...options }));
  cleanUp(() => client.close());
  const call = (name: string, given: any, more?): Promise<any> =>
    client.callTool({ name, arguments: given }, undefined, more);
  const names = async () => (await client.listTools()).tools.map(({ name }) => name);
  return { client, errors, call, names };
}

/** One message, for what the official client would not send. */
export function post(url: string, message: object | string, headers = {}, signal?: AbortSignal) {
  const body = typeof message === 'string' ? message : JSON.stringify({ jsonrpc: '2.0', ...message });
  const usual = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };
  return new Agent(url, KEY).fetch('/mcp', { method: 'POST', body, headers: { ...usual, ...headers }, signal });
}

export function toolCall(id: number, name: string, given: object, _meta?: object) {
  return { id, method: 'tools/call', params: { name, arguments: given, _meta } };
}

/** The skill `hold`, which works until the test lets the run with that message go. It answers `ask` with a question. */
export function heldSkill() {
  const runs = new Map<string, { task: any; finish: () => void }>();

  @Skill({ id: 'hold', name: 'Hold', description: 'Waits' })
  class Hold {
    async run({ text }, task) {
      if (text === 'ask') return askForInput('Which?');
      await Promise.race([new Promise<void>((finish) => runs.set(text, { task, finish })), once(task.signal, 'abort')]);
      task.emitText(`Did ${text}`);
      return complete();
    }
  }

  const running = (text: string) =>
    eventually(() => {
      const run = runs.get(text);
      if (!run) throw new Error(`Nothing runs ${text}`);
      return run;
    });
  return { skills: [Hold], running };
}
