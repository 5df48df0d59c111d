import { readdirSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';

/** A connection reports its figures at most once a second. */
const REPORTING_DELAY_MS = 1500;

const WORK = `SELECT active_time::float8 * 1000 AS microseconds, (pg_current_wal_lsn() - '0/0')::float8 AS "walBytes",
    pg_database_size(datname)::float8 AS "storedBytes"
  FROM pg_stat_database WHERE datname = current_database()`;

type Work = Record<'microseconds' | 'walBytes' | 'storedBytes', number>;

/** What PostgreSQL has done so far. The time is that of all statements, with their waits for the disk and a core. */
export async function databaseWork(url: string): Promise<Work> {
  await sleep(REPORTING_DELAY_MS);
  return (await askPostgres(url, WORK))[0];
}

/** For SQLite, with its write-ahead log. */
export async function storedBytes(url: string): Promise<number> {
  if (!url.startsWith('sqlite:')) return (await askPostgres(url, WORK))[0].storedBytes;
  const file = url.slice('sqlite:'.length);
  const parts = readdirSync(dirname(file)).filter((name) => name.startsWith(basename(file)));
  return parts.reduce((sum, name) => sum + statSync(join(dirname(file), name)).size, 0);
}

export async function askPostgres(url: string, sql: string): Promise<any[]> {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(sql).finally(() => client.end())).rows;
}
