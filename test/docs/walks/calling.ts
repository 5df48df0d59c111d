import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { runInNewContext } from 'node:vm';
import { expect } from '@jest/globals';
import { EventSource } from 'undici';
import { LoopbackHub } from '../../conductor/hub.js';
import { Agent } from '../../support/agent.js';
import { listen } from '../../support/loopback.js';
import { ADMIN_KEY, cleanUp, KEY, startWithProvider } from '../../support/signalbox.js';
import { eventually } from '../../support/waiting.js';
import type { Walk } from '../reader.js';

/** Matches a value that has the same fields, of the same types. */
function shapeOf(value) {
  if (Array.isArray(value)) return value.map(shapeOf);
  if (typeof value !== 'object') return expect.any(value.constructor);
  return Object.fromEntries(Object.entries(value).map(([name, field]) => [name, shapeOf(field)]));
}

export const CALLING: Walk[] = [
  {
    pages: ['docs/calling.md'],
    async steps(reader) {
      const { provider, terminal } = reader;
      provider.script = ({ prompt }) => ({ text: `On: ${prompt}`, end: prompt.includes('long') ? 'hang' : 'finish' });
      await reader.server();

      const reply = JSON.parse(await reader.run('curl-1'));
      expect(reply).toMatchObject(shapeOf(JSON.parse(reader.block('"result": {'))));
      expect(reply.result.task.status.state).toBe('TASK_STATE_COMPLETED');
      expect(await reader.run('curl-2')).toMatch(/^"TASK_STATE_(SUBMITTED|WORKING)"\n"TASK_STATE_CANCELED"\n$/);

      reader.saveFiles();
      expect(await terminal.run('npx tsx client.ts')).toMatch(/^On: Name a famous train\nSelected m via provider "a"/);
      expect(await terminal.run('python3 client.py')).toMatch(/^On: Name a .+\nUSD \d.+\nOn: Where did it run\?\n$/);
      expect(provider.calls.at(-1)!.messages.map(({ role }) => role)).toEqual(['user', 'assistant', 'user']);
    },
  },
  {
    pages: ['docs/protocol.md'],
    async steps(reader) {
      const { agent } = await reader.server();
      expect(JSON.parse(await reader.run('message/send')).result).toMatchObject({
        task: { state: 'completed' },
        artifacts: [{ type: 'text', content: 'Simulated answer to: Hello' }],
      });

      const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'ticket.create' });
      const { result }: any = await (await agent.fetch('/api/a2a', { method: 'POST', body })).json();
      const logged: any[] = [];
      runInNewContext(reader.block('EventSource'), {
        ticket: result.ticket,
        console: { log: (params) => logged.push(params) },
        URLSearchParams,
        // A browser resolves the path against the page.
        EventSource: class extends EventSource {
          constructor(path: string) {
            super(reader.url + path);
            cleanUp(() => this.close());
          }
        },
      });
      await eventually(() => expect(logged.at(-1).task.state).toBe('completed'));
      expect(logged.map(({ chunk }) => chunk?.content ?? '').join('')).toBe('Simulated answer to: Hello');
    },
  },
  {
    pages: ['docs/push.md'],
    async steps(reader) {
      const received: any[] = [];
      const receiver = await listen((request, response) => {
        void json(request).then((body) => {
          received.push({ authorization: request.headers.authorization, body });
          response.end();
        });
      });
      reader.standIn('https://hooks.example', receiver.url);
      await reader.server({ settings: { push: { allow: [receiver.host] } } });
      await reader.run('curl');
      await eventually(() => expect(JSON.stringify(received.at(-1).body)).toContain('TASK_STATE_COMPLETED'));
      expect(received[0]).toMatchObject({ authorization: 'Bearer a-secret-of-the-receiver', body: { task: {} } });
    },
  },
  {
    pages: ['docs/mcp.md'],
    async steps(reader) {
      await reader.server();
      reader.saveFiles();
      expect(await reader.terminal.run('tsx tools.ts')).toContain("text: 'Simulated answer to: Hello'");
    },
  },
  {
    pages: ['docs/cli.md'],
    async steps(reader) {
      await reader.server({ settings: { combos: [{ id: 'fast-coding', targets: ['a/m'] }] } });
      writeFileSync(join(reader.folder, 'prompt.txt'), 'From a file');
      expect(await reader.run('signalbox send')).toBe('Simulated answer to: Write a haiku about trains\n');
      expect(await reader.terminal.run('cat answer.txt')).toBe('Simulated answer to: From a file\n');

      await reader.run('keys create');
      expect(await (await new Agent(reader.url, ADMIN_KEY).fetch('/api/admin/keys/team-a')).json()).toMatchObject({
        budget: { usd: 80, per: 'month' },
        rateLimit: { requestsPerMinute: 600 },
      });
    },
  },
  {
    pages: ['docs/skills.md'],
    async steps(reader) {
      const { agent } = await reader.server();
      await reader.run('signalbox send');
      const { tasks } = await agent.result('ListTasks', {});
      expect(tasks).toMatchObject([{ metadata: { range: '7d' } }, { metadata: { status: expect.any(String) } }]);
    },
  },
  {
    pages: ['docs/agents.md'],
    async steps(reader) {
      reader.standIn('https://research.example', (await startWithProvider()).url);
      await reader.server({ settings: reader.block('agents:'), env: { RESEARCH_KEY: KEY } });
      expect(await reader.run('signalbox send')).toBe('Simulated answer to: What is known about tidal locking?\n');
    },
  },
  {
    pages: ['docs/conductor.md'],
    async steps(reader) {
      const hub = await LoopbackHub.start();
      reader.standIn('https://git.example', hub.url);
      await reader.server({ env: hub.env });
      expect(JSON.parse(await reader.run('curl'))).toMatchObject({ conductor_task_id: 'job-1', state: 'submitted' });
    },
  },
];
