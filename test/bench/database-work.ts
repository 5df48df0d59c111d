import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';

/** A connection reports its figures at most once a second. */
const REPORTING_DELAY_MS = 1500;

const WORK = `SELECT active_time::float8 * 1000 AS microseconds, (pg_current_wal_lsn() - '0/0')::float8 AS "walBytes",
    pg_database_size(datname)::float8 AS "storedBytes"
  FROM pg_stat_database WHERE datname = current_database()`;

/** What PostgreSQL has done so far. The time is that of all statements, with their waits for the disk and a core. */
export async function databaseWork(url: string): Promise<Record<'microseconds' | 'walBytes' | 'storedBytes', number>> {
  await sleep(REPORTING_DELAY_MS);
  const client = new pg.Client(url);
  await client.connect();
  const { rows } = await client.query(WORK).finally(() => client.end());
  return rows[0];
}
