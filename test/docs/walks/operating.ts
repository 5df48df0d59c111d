import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { Agent, answerOf } from '../../support/agent.js';
import { listen } from '../../support/loopback.js';
import { temporaryFolder } from '../../support/signalbox.js';
import { databaseIn, onPostgres } from '../../support/sql.js';
import { checkout } from '../folders.js';
import type { Walk } from '../reader.js';

export const OPERATING: Walk[] = [
  {
    pages: ['docs/deployment.md'],
    async steps(reader) {
      const backups = temporaryFolder();
      const agent = new Agent(reader.url);
      reader.standIn('/backups', backups);
      reader.terminal.env.OPENAI_API_KEY = 'stand-in-key';
      const server = await reader.serve('signalbox init');
      const kept = await agent.send('Before the backup');
      await reader.run('signalbox backup');
      await agent.send('After the backup');
      await server.stop();

      reader.standIn('signalbox-2027-01-02.sqlite', readdirSync(backups).sort()[0]!);
      await reader.serve('mv data');
      expect((await agent.result('ListTasks', {})).tasks).toMatchObject([{ id: kept.id }]);
    },
  },
  {
    pages: ['docs/admin-api.md'],
    async steps(reader) {
      const { agent } = await reader.server();
      await agent.send('Hello');
      expect(JSON.parse(await reader.run('curl')).usage).toMatchObject([{ key: 'env:agent', model: 'm', requests: 1 }]);
    },
  },
  {
    pages: ['docs/observability.md'],
    async steps(reader) {
      const paths: unknown[] = [];
      const collector = await listen((request, response) => void response.end(void paths.push(request.url)));
      reader.standIn('http://localhost:4318', collector.url);
      const server = await reader.serve('OTEL_');
      await new Agent(reader.url).send('Status', { skill: 'health-report' });
      await server.stop();
      expect(paths).toEqual(['/v1/traces']);
    },
  },
  {
    pages: ['docs/postgres.md'],
    test: onPostgres(it),
    async steps(reader) {
      const sqlite = `sqlite:${join(reader.folder, 'data/signalbox.sqlite')}`;
      const before = await reader.server({ env: { DATABASE_URL: sqlite, SIGNALBOX_SECRET: undefined } });
      const { id } = await before.agent.send('Hello');
      await before.close();

      const { DATABASE_URL } = await databaseIn(reader.folder);
      reader.standIn('postgres://signalbox:password@db.example/signalbox', DATABASE_URL);
      reader.standIn('/run/secrets/signalbox', 'data/signalbox.sqlite.secret');
      await reader.run('signalbox migrate');
      await reader.terminal.run('rm data/signalbox.sqlite');
      await reader.serve('signalbox serve');
      expect(answerOf(await before.agent.get(id))).toBe('Simulated answer to: Hello');
    },
  },
  {
    pages: ['docs/development.md'],
    folder: checkout,
    async steps(reader) {
      const { folder } = await reader.server();
      Object.assign(reader.terminal.env, await databaseIn(folder));
      expect(await reader.run('npx typeorm')).toContain('[X]');
    },
  },
];
