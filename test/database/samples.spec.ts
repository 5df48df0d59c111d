import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { ProviderRegistry } from '../../src/providers/provider-registry.js';
import { rest } from '../admin/helpers.js';
import { taskIn } from '../agents/helpers.js';
import { Agent, answerOf } from '../support/agent.js';
import { runCommand } from '../support/process.js';
import { environment, startSignalbox, temporaryFolder } from '../support/signalbox.js';
import { databaseIn, POSTGRES } from '../support/sql.js';
import { answerTo, CENTURY, SAMPLES, skills } from './sample.js';

/** On PostgreSQL the sample is moved there first. */
async function startOnSample(version: string) {
  const copy = temporaryFolder();
  cpSync(join(SAMPLES, version), copy, { recursive: true });
  const setup = { skills, settings: { tasks: { retention: CENTURY } } };
  if (!POSTGRES) return startSignalbox({ ...setup, folder: copy });
  const folder = temporaryFolder();
  const move = runCommand(['migrate', '--to', (await databaseIn(folder)).DATABASE_URL], environment(copy));
  expect([await move.exited, move.output]).toEqual([0, expect.stringContaining('Copied and verified')]);
  const env = { SIGNALBOX_SECRET: readFileSync(join(copy, 'db.sqlite.secret'), 'utf8') };
  return startSignalbox({ ...setup, folder, env });
}

describe.each(readdirSync(SAMPLES))('a database written by %s', (version) => {
  const written = JSON.parse(readFileSync(join(SAMPLES, version, 'written.json'), 'utf8'));

  it('gives every answer that it gave then', async () => {
    const { url } = await startOnSample(version);
    // A later version may add fields.
    for (const { answer, ...question } of written.answers) {
      expect({ ...question, answer: await answerTo(url, question) }).toMatchObject({ ...question, answer });
    }
  });

  it('keeps its keys and credentials', async () => {
    const { url, app } = await startOnSample(version);
    expect((await new Agent(url, written.revokedKey).call('ListTasks', {})).status).toBe(401);
    expect((await rest(url)('GET /api/admin/keys/team')).body).toMatchObject({ budget: { usd: 5, per: 'month' } });
    expect(app.get(ProviderRegistry).entries.get('stored')!.settings.apiKeys).toEqual(['secret-of-stored']);
  });

  it('knows a retried send, continues a task that waits, and settles one that was running', async () => {
    const { url, agent } = await startOnSample(version);
    const retried = await new Agent(url, written.teamKey).result('SendMessage', written.firstSend);
    expect(retried.task.id).toBe(written.firstId);
    expect(answerOf(await agent.send('second', undefined, { taskId: written.waitingId }))).toBe('First, then second');
    expect(answerOf(await taskIn('FAILED', agent, written.interruptedId))).toBe('Half an answer');
    const { body } = await rest(url)('GET /api/admin/usage');
    expect(body.sum).toMatchObject({ requests: 3, estimatedRequests: 1 });
  });
});
