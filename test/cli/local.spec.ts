import { copyFileSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { loadConfig } from '../../src/config/config-file.js';
import { readWithoutLock } from '../../src/database/inspection.js';
import { MIGRATIONS } from '../../src/database/migrations/index.js';
import { adminOf } from '../admin/helpers.js';
import { answerOf } from '../support/agent.js';
import {
  environment,
  providerSettings,
  startProvider,
  startSignalbox,
  startWithProvider,
  temporaryFolder,
} from '../support/signalbox.js';
import { databaseIn, onSqlite } from '../support/sql.js';
import { signalbox } from './run.js';

function folderWith(settings: object, folder = temporaryFolder()) {
  writeFileSync(join(folder, 'signalbox.yaml'), JSON.stringify(settings));
  return folder;
}

async function check(folder: string, env = {}) {
  const { code, stdout } = await signalbox(['check', '--json'], environment(folder, env), folder);
  const { checks } = JSON.parse(stdout);
  return {
    code,
    stdout,
    found: Object.fromEntries(checks.map(({ name, status, detail }) => [name, `${status}: ${detail}`])),
  };
}

describe('the command line', () => {
  it('explains a subcommand, and exits with 2 on wrong usage', async () => {
    const help = await signalbox(['keys', 'create', '--help']);
    expect(help).toMatchObject({ code: 0, stdout: expect.stringMatching(/--budget[^]*--url[^]*SIGNALBOX_ADMIN_KEY/) });
    for (const args of [['sned'], ['tasks', 'get'], ['send', '--budget', '0,5', 'Hi']]) {
      expect(await signalbox(args)).toMatchObject({ code: 2, stdout: '' });
    }
  });
});

describe('signalbox init', () => {
  it('writes a file that loads as written and with every setting switched on, and never replaces one', async () => {
    const folder = temporaryFolder();
    const file = join(folder, 'signalbox.yaml');
    expect((await signalbox(['init'], {}, folder)).code).toBe(0);
    const { tasks, streams, routing, providers } = loadConfig({ SIGNALBOX_CONFIG: file });
    expect(providers).toEqual([]);

    const edited = readFileSync(file, 'utf8').replace(/^#(?=\w| {2})/gm, '');
    writeFileSync(file, edited);
    const config = loadConfig({ SIGNALBOX_CONFIG: file, OPENAI_API_KEY: 'unused', TEAM_A_KEY: 'team-a-key' });
    expect(config).toMatchObject({ tasks, streams, routing, providers: [{ id: 'openai' }, { id: 'in-house' }] });

    expect(await signalbox(['init'], {}, folder)).toMatchObject({ code: 1, stderr: expect.stringContaining('exists') });
    expect(readFileSync(file, 'utf8')).toBe(edited);
  });
});

describe('signalbox check', () => {
  onSqlite(it)('passes beside a running server, and asks the provider for no answer', async () => {
    const { provider, settings, folder, agent } = await startWithProvider();
    provider.models = ['m'];
    const { code, found } = await check(folderWith(settings, folder));
    expect(found).toMatchObject({
      database: expect.stringMatching(/^ok.*up to date/),
      'provider a': 'ok: models listed: 1',
    });
    expect([code, provider.callCount]).toEqual([0, 0]);
    expect(answerOf(await agent.send('Hi'))).toBe('Simulated answer to: Hi');
  });

  it('tries the enabled providers that were added through the API, and names one that the secret does not open', async () => {
    const provider = await startProvider();
    provider.models = ['m'];
    const { url, folder } = await startSignalbox();
    for (const id of ['added', 'off']) await adminOf(url)('POST', 'providers', providerSettings(id, provider));
    await adminOf(url)('PATCH', 'providers/off', { disabled: true });
    const env = await databaseIn(folder);

    const { code, found } = await check(folder, env);
    expect([code, found['provider added'], found['provider off']]).toEqual([0, 'ok: models listed: 1', undefined]);
    const locked = await check(folder, { ...env, SIGNALBOX_SECRET: 'not the secret that sealed it' });
    expect([locked.code, locked.found['provider added']]).toEqual([1, expect.stringContaining('another secret')]);
  });

  it('names each configured key that has the secret of an issued one, with which no server starts', async () => {
    const { url, folder } = await startSignalbox();
    const team = await adminOf(url)('POST', 'keys', { id: 'team' });
    const crew = await adminOf(url)('POST', 'keys', { id: 'crew' });
    const env = await databaseIn(folder);
    expect((await check(folder, env)).found.keys).toBeUndefined();

    folderWith({ keys: [{ id: 'copy', secret: crew.secret }] }, folder);
    const { code, found, stdout } = await check(folder, { ...env, SIGNALBOX_API_KEY: team.secret });
    expect(found.keys).toMatch(/^failed: .*team .* agent key in the environment.*\n.*crew .* copy in the file/);
    expect([code, stdout.includes('sbx_')]).toEqual([1, false]);
  });

  it('names a refused key by its number, warns of an unlisted model, and creates nothing', async () => {
    const provider = await startProvider();
    provider.onListing = (key) => (key === 'a-wrong-key' ? { status: 401, message: `Bad key ${key}` } : undefined);
    const folder = folderWith({
      providers: [providerSettings('a', provider, { apiKeys: ['a-right-key', 'a-wrong-key'] })],
    });
    const { code, found, stdout } = await check(folder);
    expect(found['provider a, key 1']).toBe('warning: it does not list m');
    expect(found['provider a, key 2']).toMatch(/^failed.*401/);
    expect(stdout).not.toContain('a-wrong-key');
    expect([code, readdirSync(folder)]).toEqual([1, ['signalbox.yaml']]);
  });

  it('reports a damaged database, and a setting that only a start would refuse', async () => {
    const folder = folderWith({ defaultSkill: 'missing' });
    writeFileSync(join(folder, 'db.sqlite'), 'These are notes, not a database.'.repeat(50));
    const { code, found } = await check(folder);
    expect(found.database).toMatch(/^failed.*not a database/);
    expect([code, found.configuration]).toEqual([1, expect.stringMatching(/^failed: defaultSkill/)]);
  });

  it('finds a skill package in the working directory', async () => {
    const folder = folderWith({ skills: ['@team/skills'], defaultSkill: 'greet' });
    const root = join(folder, 'node_modules/@team/skills');
    mkdirSync(root, { recursive: true });
    writeFileSync(join(root, 'package.json'), JSON.stringify({ type: 'module', exports: { import: './index.js' } }));
    writeFileSync(
      join(root, 'index.js'),
      `import { Skill, reply } from '${new URL('../../dist/src/index.js', import.meta.url)}';
      export class Greet { run() { return reply('Hello'); } }
      Skill({ id: 'greet', name: 'Greet', description: 'Greets' })(Greet);
      setInterval(() => {}, 1000);`,
    );
    expect(await check(folder)).toMatchObject({ code: 0, found: { configuration: expect.stringMatching(/^ok/) } });
  });
});

describe('signalbox migrate', () => {
  it('applies each migration once, and refuses a newer database', async () => {
    const env = environment(temporaryFolder());
    const applied = async () => JSON.parse((await signalbox(['migrate', '--json'], env)).stdout).applied;
    expect(await applied()).toEqual(MIGRATIONS.map(({ name }) => name));
    expect(await applied()).toEqual([]);
    await readWithoutLock(env.DATABASE_URL, (source) =>
      source.query("INSERT INTO migrations (timestamp, name) VALUES (1, 'Later')"),
    );
    expect(await signalbox(['migrate'], env)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('a newer Signalbox'),
    });
  });
});

describe('signalbox backup', () => {
  onSqlite(it)('makes a private copy under load, which restores the tasks and the signing key', async () => {
    const { agent, folder } = await startWithProvider();
    const { id } = await agent.send('Before');
    const file = join(temporaryFolder(), 'nightly/copy.sqlite');
    const backup = { over: false };
    const made = signalbox(['backup', file], environment(folder)).finally(() => (backup.over = true));
    while (!backup.over) expect((await agent.send('During')).status.state).toBe('TASK_STATE_COMPLETED');
    expect(await made).toMatchObject({ code: 0, stderr: '' });

    expect(readdirSync(join(file, '..'))).toEqual(['copy.sqlite', 'copy.sqlite.secret']);
    const restored = temporaryFolder();
    for (const suffix of ['', '.secret']) {
      expect(statSync(file + suffix).mode & 0o777).toBe(0o600);
      copyFileSync(file + suffix, join(restored, `db.sqlite${suffix}`));
    }
    expect((await check(restored)).found.database).toMatch(/^ok.*sound/);
    const second = (await startSignalbox({ folder: restored })).agent;
    expect(answerOf(await second.get(id))).toBe('Simulated answer to: Before');
    const signingKey = async (from) => (await from.fetch('/.well-known/jwks.json')).json();
    expect(await signingKey(second)).toEqual(await signingKey(agent));
    expect(await signalbox(['backup', file], environment(folder))).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('never replaced'),
    });
  });

  it('fails, and makes no empty copy, where there is no database', async () => {
    const folder = temporaryFolder();
    expect(await signalbox(['backup', 'copy'], {}, folder)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('does not exist'),
    });
    expect(readdirSync(folder)).toEqual([]);
  });
});
