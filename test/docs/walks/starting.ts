import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@jest/globals';
import { Agent } from '../../support/agent.js';
import { checkout } from '../folders.js';
import type { Walk } from '../reader.js';

export const STARTING: Walk[] = [
  {
    pages: ['README.md'],
    folder: checkout,
    async steps(reader) {
      const demo = await reader.serve('npm run demo', /answer: This is a simulated answer/);
      await demo.stop();

      await reader.serve('npm start');
      const events = (await reader.run('curl')).match(/(?<=^data: ).*/gm)!.map((data) => JSON.parse(data).result);
      expect(events.at(-1).statusUpdate).toMatchObject({
        status: { state: 'TASK_STATE_COMPLETED' },
        metadata: { route: { provider: 'openai', model: 'gpt-4o-mini' } },
      });
      expect(existsSync(join(reader.folder, 'data/signalbox.sqlite'))).toBe(true);
    },
  },
  {
    pages: ['docs/getting-started.md'],
    folder: checkout,
    async steps(reader) {
      await reader.run('alias signalbox');
      await reader.run('export OPENAI_API_KEY');
      reader.saveFiles();
      await reader.serve('signalbox serve');
      expect(await reader.run('--combo everyday')).toMatch(/^Simulated answer to: Write a haiku[^]+ completed /);

      const printed = await reader.run('keys create');
      expect(printed).toContain('Simulated answer to: Hello from my agent');
      const admin = new Agent(reader.url, /admin: (\S+)/.exec(printed)![1]);
      expect(await (await admin.fetch('/api/admin/usage?by=key&key=key:my-agent')).json()).toMatchObject({
        usage: [{ requests: 1 }],
      });
      expect((await new Agent(reader.url).call('ListTasks', {})).status).toBe(401);
    },
  },
];
