import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { configuredKeys, sharedSecrets } from '../auth/configured-keys.js';
import { messageOf } from '../common/errors.js';
import { loadConfig } from '../config/config-file.js';
import { Config } from '../config/config.js';
import { pendingMigrations, readWithoutLock, verify } from '../database/inspection.js';
import { requireSecret } from '../database/keyring.js';
import { nameOf } from '../database/url.js';
import { ProviderRegistry } from '../providers/provider-registry.js';
import type { Provider, ProviderKey } from '../providers/provider.js';
import { NO_PROVIDER } from '../routing/refusals.js';
import { startServer } from '../server.js';
import { SkillRegistry } from '../skills/skill-registry.js';
import { EXIT } from './exit.js';
import { storedProviders } from './stored-providers.js';
import { columns, type OutputOptions, show } from './terminal.js';

interface Finding {
  name: string;
  status: 'ok' | 'warning' | 'failed';
  detail: string;
}

const OTHER_SECRET = 'it was encrypted under another secret. Restore that, or add it again';

export async function check(options: OutputOptions): Promise<void> {
  const checks: Finding[] = [];
  try {
    const config = loadConfig(process.env);
    const database = await checkDatabase(config);
    checks.push(database);
    const readable = database.status !== 'failed' && (await pendingMigrations(config.databaseUrl)).length === 0;
    if (readable) checks.push(...(await checkIssuedKeys(config)));
    for (const { id, settings } of readable ? await storedProviders(config) : []) {
      if (settings) config.providers.push(settings);
      else checks.push({ name: `provider ${id}`, status: 'failed', detail: OTHER_SECRET });
    }
    checks.push(...(await rehearse(config)));
  } catch (error) {
    checks.push({ name: 'configuration', status: 'failed', detail: messageOf(error) });
  }
  const ok = checks.every(({ status }) => status !== 'failed');
  const rows = checks.flatMap(({ name, status, detail }) =>
    detail.split('\n').map((line, index) => (index === 0 ? [status, name, line] : ['', '', line])),
  );
  show(options, { ok, checks }, columns(rows));
  // A skill's module may have left a timer or a connection behind.
  process.stdout.write('', () => process.exit(ok ? EXIT.done : EXIT.failed));
}

async function checkDatabase(config: Config): Promise<Finding> {
  const url = config.databaseUrl;
  const finding = (status: Finding['status'], detail: string) => ({
    name: 'database',
    status,
    detail: `${nameOf(url)}: ${detail}`,
  });
  try {
    requireSecret(config);
    if (!(await verify(url))) return finding('ok', 'it will be created');
    const { length } = await pendingMigrations(url);
    return length === 0 ? finding('ok', 'sound and up to date') : finding('warning', `migrations pending: ${length}`);
  } catch (error) {
    return finding('failed', messageOf(error));
  }
}

/** The rehearsal cannot find this reason not to start, as its database has no keys. */
async function checkIssuedKeys(config: Config): Promise<Finding[]> {
  const issued = await readWithoutLock(config.databaseUrl, (source) =>
    source.query<{ id: string; hash: string }[]>('SELECT id, hash FROM api_keys'),
  );
  const shared = sharedSecrets(configuredKeys(config), issued);
  return shared.length > 0 ? [{ name: 'keys', status: 'failed', detail: shared.join('\n') }] : [];
}

/** Some faults, such as two skills with one id, show only in a start. This one has its own database and port. */
async function rehearse(config: Config): Promise<Finding[]> {
  const folder = mkdtempSync(join(tmpdir(), 'signalbox-check-'));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  const apart = { host: '127.0.0.1', port: 0, grpcPort: undefined, conductorHub: undefined, logLevel: 'silent' };
  const databaseUrl = `sqlite:${join(folder, 'check.sqlite')}`;
  const server = await startServer(Object.assign(new Config(), config, apart, { databaseUrl }));
  try {
    const { providers } = server.app.get(ProviderRegistry);
    const skills = server.app.get(SkillRegistry).all();
    return [
      { name: 'configuration', status: 'ok', detail: `it starts, with ${skills.length} skills` },
      ...(providers.length === 0
        ? [{ name: 'providers', status: 'warning', detail: NO_PROVIDER.message } as const]
        : []),
      ...(await Promise.all(providers.flatMap((provider) => provider.keys.map((key) => checkKey(provider, key))))),
    ];
  } finally {
    await server.close();
  }
}

async function checkKey(provider: Provider, key: ProviderKey): Promise<Finding> {
  const name = `provider ${provider.id}${provider.keys.length > 1 ? `, key ${key.number}` : ''}`;
  const listing = await provider.client.listModels(key.secret);
  if (!Array.isArray(listing)) {
    // Some compatible servers have no list, and need none if the file names their models.
    return listing.status === 404 && !provider.listsModels
      ? { name, status: 'warning', detail: 'it has no list of models, so its baseUrl and key are unchecked' }
      : { name, status: 'failed', detail: listing.message };
  }
  provider.adopt(listing);
  const missing = provider.settings.models.map(({ id }) => id).filter((id) => !provider.listed?.has(id));
  if (missing.length > 0) return { name, status: 'warning', detail: `it does not list ${missing.join(', ')}` };
  return { name, status: listing.length > 0 ? 'ok' : 'warning', detail: `models listed: ${listing.length}` };
}
