import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { resolveConfig } from '../config/config.js';
import { Database } from '../database/database.js';
import { startServer } from '../server.js';
import { Budgets } from '../spend/budgets.js';
import { startDemoProviders } from './demo-providers.js';
import { DemoTripSkill } from './demo-skill.js';
import { curlLines, tour } from './demo-tour.js';
import { makeUpSpend, startTraffic } from './demo-traffic.js';
import { exitOnSignal } from './stop-signal.js';

/** Runs on a throwaway database and reads no key or file, so it can reach no real provider. */
export async function demo({ exit }: { exit?: boolean }): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), 'signalbox-demo-'));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  const providers = await startDemoProviders();
  const [agentKey, adminKey] = [newKey('agent'), newKey('admin')];
  const variables = {
    PORT: process.env.PORT,
    DATABASE_URL: `sqlite:${join(folder, 'demo.sqlite')}`,
    LOG_LEVEL: 'error',
    SIGNALBOX_API_KEY: agentKey,
    SIGNALBOX_ADMIN_KEY: adminKey,
  };
  const config = resolveConfig({ ...providers.settings, tasks: { shutdownGrace: '100ms' } }, variables);
  const server = await startServer(config, [DemoTripSkill]);
  const traffic = new AbortController();
  const stop = async () => {
    traffic.abort();
    await server.close();
    await providers.close();
  };
  exitOnSignal(stop);
  await makeUpSpend(server.app.get(Database));
  // Budgets read the stored totals only as they start.
  await server.app.get(Budgets).onModuleInit();

  console.log(
    `Signalbox is listening on ${server.url}. Its providers, callers, answers, prices and spend are SIMULATED.`,
  );
  await tour(server.url, agentKey);
  console.log(`\nTry it from another terminal:\n\n${curlLines(server.url, agentKey).join('\n\n')}\n`);
  if (exit) return stop();

  await startTraffic(server.url, adminKey, traffic.signal);
  console.log(`Watch simulated traffic in the console: ${server.url}/console/`);
  console.log(`Sign in with this admin key, which lasts only for this run: ${adminKey}\n\nPress Ctrl-C to stop.`);
}

function newKey(role: string): string {
  return `demo-${role}-${randomBytes(9).toString('hex')}`;
}
