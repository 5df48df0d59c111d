import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@jest/globals';
import { Agent, answerOf } from '../../support/agent.js';
import { KEY, startWithProvider } from '../../support/signalbox.js';
import { eventually } from '../../support/waiting.js';
import { blocksOf, GUIDE } from '../pages.js';
import type { Reader, Walk } from '../reader.js';

/** Uses the two files of the embedding page that are not programs. */
const HOST = `
import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { AgentsModule } from './agents.module.js';
import { Reports } from './reports.js';

@Module({ imports: [AgentsModule], providers: [Reports] })
class HostModule {}

const app = await NestFactory.create(HostModule);
await app.init();
console.log(await app.get(Reports).summarize('Trains'));
await app.close();
`;

export const EXTENDING: Walk[] = [
  {
    pages: GUIDE,
    async steps(reader) {
      const { folder, terminal } = reader;
      Object.assign(terminal.env, { OPENAI_API_KEY: 'stand-in-key', AGENT_KEY: KEY });
      reader.standIn('listen(3000)', `listen(${terminal.env.PORT}, '127.0.0.1')`);
      reader.standIn('/run/secrets/agent-key', 'agent-key');
      writeFileSync(join(folder, 'agent-key'), `${KEY}\n`);
      writeFileSync(join(folder, 'host.ts'), HOST);
      // The clients are run with their own pages. Here their types are checked.
      for (const { file, code } of ['docs/calling.md', 'docs/mcp.md'].flatMap(blocksOf)) {
        if (file) writeFileSync(join(folder, file), code);
      }
      reader.saveFiles();
      await serveSkills(reader);
      expect(await reader.run('node --test')).toMatch(/pass 2\n. fail 0/);
      await embed(reader);
    },
  },
];

async function serveSkills(reader: Reader) {
  const research = await startWithProvider(() => ({ text: 'A timetable' }));
  const agents = [{ id: 'research', url: research.url, apiKey: KEY }];
  const skills = reader.block('skills: [').replace(']', ', ./dist/brief.skill.js]');
  writeFileSync(join(reader.folder, 'signalbox.yaml'), `${skills}agents: ${JSON.stringify(agents)}\n`);

  const server = await reader.serve('npx signalbox serve');
  expect(await reader.run('npx signalbox send')).toBe(
    'Simulated answer to: Translate into formal French: The train leaves at noon\n' +
      'Simulated answer to: Translate into formal Welsh: Hello\n',
  );
  const brief = await new Agent(reader.url).send('Trains', { skill: 'brief' });
  expect(answerOf(brief)).toBe('Simulated answer to: Trains\n\nSources: A timetable');
  await server.stop();
}

async function embed({ terminal, url }: Reader) {
  const app = await terminal.start('node dist/app.js', /application successfully started/);
  const agent = new Agent(`${url}/agents`, KEY);
  const card = await eventually(async () => (await agent.fetch('/.well-known/agent-card.json')).json());
  expect(card).toMatchObject({ url: expect.stringMatching(/\/agents\/a2a$/) });
  expect(answerOf(await agent.send('Noon', { skill: 'translate', language: 'Welsh' }))).toContain('Welsh: Noon');
  await app.stop();

  expect(await terminal.run('node dist/host.js')).toContain('Simulated answer to: Summarize: Trains');
}
