import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from '../postgres/throwaway.js';
import type { Child } from './child.js';
import { API_KEY } from './doors/door.js';
import { PROJECT, type Workspace } from './workspace.js';

export interface Server {
  url: string;
  grpcAddress: string;
  process: Child;
  /** Signalbox's. */
  databaseUrl?: string;
  otherNodeUrl?: string;
  /** On the same database, with these settings added. Gives the milliseconds until it answered. */
  restart(settings?: object): Promise<number>;
}

interface Setup {
  workspace: Workspace;
  providerUrl: string;
  /** Signalbox's configuration file. */
  config: object;
  /** The other servers gather a blocking send's answer from a stream, as Signalbox must to fail over. */
  streamFromProvider?: boolean;
  /** Where Signalbox writes a CPU profile when it stops. */
  profile?: string;
}

interface Launch {
  nodeArguments: string[];
  env: Record<string, string>;
  /** A second process is started in the same way. */
  twice?: boolean;
}

type Launcher = (directory: string, setup: Setup) => Launch | Promise<Launch>;

const HOST = '127.0.0.1';
const START_LIMIT_MS = 60_000;

const launchers = {
  signalbox: (directory, setup) =>
    signalbox(directory, setup, { DATABASE_URL: `sqlite:${join(directory, 'db.sqlite')}` }),
  'sdk-memory': (_directory, setup) => peer('sdk', setup),
  'sdk-sqlite': (directory, setup) => peer('sdk', setup, sdkOnSqlite(directory)),
  'lean-sdk-memory': (_directory, setup) => peer('sdk', setup, { LEAN: '1' }),
  'lean-sdk-sqlite': (directory, setup) => peer('sdk', setup, { LEAN: '1', ...sdkOnSqlite(directory) }),
  relay: (_directory, setup) => peer('relay', setup),
  'signalbox-postgres': signalboxOnPostgres,
  'two-nodes-postgres': async (directory, setup) => ({ ...(await signalboxOnPostgres(directory, setup)), twice: true }),
  'sdk-postgres': async (_directory, setup) => peer('sdk', setup, await sdkOnPostgres(setup)),
  'lean-sdk-postgres': async (_directory, setup) => peer('sdk', setup, { LEAN: '1', ...(await sdkOnPostgres(setup)) }),
} satisfies Record<string, Launcher>;

export type Contender = keyof typeof launchers;
export const CONTENDERS = Object.keys(launchers) as Contender[];
export const ON_POSTGRES = CONTENDERS.filter((name) => name.endsWith('postgres'));
export const USUAL_CONTENDERS = CONTENDERS.filter((name) => !ON_POSTGRES.includes(name));

export function isSignalbox(contender: Contender): boolean {
  return !/sdk|relay/.test(contender);
}

function writeConfig(file: string, config: object): void {
  writeFileSync(file, JSON.stringify({ keys: [{ id: 'caller', secret: API_KEY }], ...config }));
}

function signalbox(directory: string, { config, profile }: Setup, env: Launch['env']): Launch {
  const file = join(directory, 'signalbox.json');
  writeConfig(file, config);
  const profiling = profile
    ? ['--cpu-prof', `--cpu-prof-dir=${dirname(profile)}`, `--cpu-prof-name=${basename(profile)}`]
    : [];
  return {
    nodeArguments: [...profiling, join(PROJECT, 'dist/src/main.js'), 'serve'],
    env: { ...env, SIGNALBOX_CONFIG: file },
  };
}

async function signalboxOnPostgres(directory: string, setup: Setup): Promise<Launch> {
  const DATABASE_URL = await setup.workspace.newPostgresDatabase();
  return signalbox(directory, setup, { DATABASE_URL, SIGNALBOX_SECRET: randomUUID() });
}

function peer(script: string, { workspace, providerUrl, streamFromProvider }: Setup, env = {}): Launch {
  return {
    nodeArguments: [workspace.script(script)],
    env: {
      NODE_ENV: 'production',
      API_KEY,
      PROVIDER_URL: providerUrl,
      ...(streamFromProvider && { STREAM_FROM_PROVIDER: '1' }),
      ...env,
    },
  };
}

function sdkOnSqlite(directory: string) {
  const SQLITE_FILE = join(directory, 'db.sqlite');
  migrateForSdk(`sqlite:${SQLITE_FILE}`);
  return { SQLITE_FILE };
}

async function sdkOnPostgres({ workspace }: Setup) {
  const POSTGRES_URL = await workspace.newPostgresDatabase();
  migrateForSdk(POSTGRES_URL);
  return { POSTGRES_URL };
}

function migrateForSdk(url: string): void {
  const migrate = join(PROJECT, 'node_modules/.bin/a2a-db');
  execFileSync(process.execPath, [migrate, 'upgrade', '--store', 'tasks', '--url', url], { env: {} });
}

/** Gives the provider's base URL. */
export function startProvider(workspace: Workspace): Promise<string> {
  return workspace.spawn(workspace.newDirectory(), [workspace.script('provider')]).nextMessage();
}

export async function startContender(contender: Contender, setup: Setup): Promise<Server> {
  const launch = await launchers[contender](setup.workspace.newDirectory(), setup);
  const start = () => startProcess(contender, launch, setup.workspace);
  const server: Server = {
    ...(await start()),
    otherNodeUrl: launch.twice ? (await start()).url : undefined,
    databaseUrl: launch.env.DATABASE_URL,
    async restart(settings) {
      await server.process.stop();
      writeConfig(launch.env.SIGNALBOX_CONFIG!, { ...setup.config, ...settings });
      const stopped = performance.now();
      Object.assign(server, await start());
      return performance.now() - stopped;
    },
  };
  return server;
}

async function startProcess(contender: Contender, { nodeArguments, env }: Launch, workspace: Workspace) {
  const [PORT, GRPC_PORT] = (await Promise.all([freePort(), freePort()])).map(String) as [string, string];
  const child = workspace.spawn(workspace.newDirectory(), nodeArguments, { ...env, HOST, PORT, GRPC_PORT });
  const url = `http://${HOST}:${PORT}`;

  const deadline = AbortSignal.timeout(START_LIMIT_MS);
  while (child.running && !deadline.aborted) {
    const card = await fetch(`${url}/.well-known/agent-card.json`, { signal: deadline }).catch(() => undefined);
    await card?.arrayBuffer();
    if (card?.status === 200) return { url, grpcAddress: `${HOST}:${GRPC_PORT}`, process: child };
    await sleep(20);
  }
  throw child.failure(`${contender} did not start`);
}
