import { closeSync, existsSync, mkdirSync, openSync, realpathSync } from 'node:fs';
import { dirname } from 'node:path';
import { DataSource, type DataSourceOptions } from 'typeorm';
import { messageOf, StartupError } from '../../common/errors.js';
import type { Connections } from '../connections.js';
import { migrate } from '../migrate.js';
import { SqliteBatchWriter } from './batch-writer.js';
import { sqliteOptions } from './driver.js';

const IN_USE = 'another Signalbox server is using it. Stop that server, or set DATABASE_URL to another database';

const WRITER_PRAGMAS = [
  'journal_mode = WAL',
  'synchronous = FULL',
  'busy_timeout = 2000',
  'temp_store = MEMORY',
  'cache_size = -16384',
  // A page that many commits touch is copied once a checkpoint, so fewer checkpoints mean less work.
  'wal_autocheckpoint = 8192',
  'journal_size_limit = 67108864',
];

/** The lock is SQLite's own, on a file beside the database, so the system drops it when the process dies. */
const LOCK_STATEMENTS = ['PRAGMA busy_timeout = 0', 'PRAGMA journal_mode = OFF', 'BEGIN EXCLUSIVE'];

export async function openSqlite(path: string, options: DataSourceOptions): Promise<Connections> {
  const opened: (() => Promise<void>)[] = [];
  const close = async () => {
    for (const release of opened.splice(0).reverse()) await release();
  };
  const connect = async (sourceOptions: DataSourceOptions, statements: string[]) => {
    const source = await new DataSource(sourceOptions).initialize();
    opened.push(() => source.destroy());
    for (const statement of statements) await source.query(statement);
    return source;
  };

  try {
    createPrivately(path);
    await connect(sqliteOptions(`${realpathSync(path)}.lock`), LOCK_STATEMENTS).catch((error: unknown) => {
      if (!messageOf(error).includes('SQLITE_BUSY')) throw error;
      throw new Error(IN_USE);
    });
    const source = await connect(
      options,
      WRITER_PRAGMAS.map((pragma) => `PRAGMA ${pragma}`),
    );
    await migrate(source);
    // SQLite opens a read-only file without a word.
    await source.query('DELETE FROM settings WHERE 0');
    const writer = await SqliteBatchWriter.open(source);
    opened.push(() => writer.close());
    const reader = await connect(options, ['PRAGMA query_only = ON', 'PRAGMA busy_timeout = 2000']);
    return { reader, writer, close };
  } catch (error) {
    await close();
    throw new StartupError(`Cannot open the database ${path}: ${messageOf(error)}`);
  }
}

/** The file holds prompts and answers. SQLite gives its journal the same mode. */
function createPrivately(path: string): void {
  mkdirSync(dirname(path), { recursive: true });
  // Closing any descriptor of a file drops this process's locks on it, so an existing one is left alone.
  if (!existsSync(path)) closeSync(openSync(path, 'a', 0o600));
}
