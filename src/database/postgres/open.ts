import type { DataSource } from 'typeorm';
import { messageOf, StartupError } from '../../common/errors.js';
import type { Config } from '../../config/config.js';
import { ClusterSettings } from '../../config/settings.js';
import type { Connections } from '../connections.js';
import { migrate, pendingIn } from '../migrate.js';
import { nameOf } from '../url.js';
import { PostgresBatchWriter } from './batch-writer.js';
import { lockKeys, type PostgresOptions, PostgresSource } from './driver.js';
import { PostgresPeers } from './peers.js';
import { SecretMark } from './secret-mark.js';
import { Session } from './session.js';
import { dropSilentReaders } from './silent-readers.js';

export type NodeSettings = Pick<Config, 'cluster' | 'postgres' | 'secret'>;

/** A command that only migrates or copies gives no `node`. It needs no secret, and its reads may take long. */
export async function openPostgres(url: string, options: PostgresOptions, node?: NodeSettings): Promise<Connections> {
  const reader = new PostgresSource(options, node?.postgres.readTimeout);
  const { lease } = node?.cluster ?? new ClusterSettings();
  const session = new Session(url, lease, node?.secret === undefined ? undefined : new SecretMark(node.secret));
  const writer = new PostgresBatchWriter(session);
  const peers = new PostgresPeers(session, writer);
  const disconnect = async () => {
    await session.close();
    if (reader.isInitialized) await reader.destroy();
  };
  try {
    await reader.initialize();
    dropSilentReaders(reader, session.disconnected);
    await checkPostgres(reader);
    if ((await pendingIn(reader)).length > 0) await migrateInTurn(options);
    await session.open();
  } catch (error) {
    await disconnect();
    throw new StartupError(`Cannot open the database ${nameOf(url)}: ${messageOf(error)}`);
  }
  const close = () => peers.leave().then(disconnect);
  return { reader, writer, peers, stopWaiting: () => session.stopRecovering(), close };
}

/** Of nodes that start together, the first migrates and the rest find nothing to do. Neither has a time limit. */
async function migrateInTurn(options: PostgresOptions): Promise<void> {
  const source = await new PostgresSource({ ...options, entities: [] }).initialize();
  try {
    await source.transaction(async (holder) => {
      await holder.query(`SELECT pg_advisory_xact_lock(${lockKeys("'migrations'")})`);
      await migrate(source);
    });
  } finally {
    await source.destroy();
  }
}

export async function checkPostgres(source: DataSource): Promise<void> {
  const [{ encoding, writable }] = await source.query<[{ encoding: string; writable: boolean | null }]>(
    `SELECT current_setting('server_encoding') AS encoding,
      has_schema_privilege(current_schema(), 'CREATE') AND NOT pg_is_in_recovery() AS writable`,
  );
  if (encoding !== 'UTF8') throw new Error(`its encoding is ${encoding}. Create it with UTF8`);
  if (!writable) throw new Error('this user cannot create tables in it. Use the primary, and a schema that it owns');
}
