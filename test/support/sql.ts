import { hash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { DataSource } from 'typeorm';
import { clientOptions } from '../../src/database/postgres/driver.js';
import { sqliteOptions } from '../../src/database/sqlite/driver.js';

export const POSTGRES = process.env.TEST_DATABASE_URL;

/** Wraps `it` or `describe`, for what is particular to one database. */
export const onSqlite = <Define extends { skip }>(define: Define): Define => (POSTGRES ? define.skip : define);
export const onPostgres = <Define extends { skip }>(define: Define): Define => (POSTGRES ? define : define.skip);

/** On PostgreSQL, a folder stands for a schema of its own. */
const schemas = new Map<string, { name: string; url: string }>();

const fileIn = (folder: string) => join(folder, 'db.sqlite');

/** The variables that name a folder's database. One that has a SQLite file already keeps it. */
export async function databaseIn(folder: string): Promise<{ DATABASE_URL: string; SIGNALBOX_SECRET?: string }> {
  if (!POSTGRES || existsSync(fileIn(folder))) return { DATABASE_URL: `sqlite:${fileIn(folder)}` };
  const name = `test_${hash('sha1', folder)}`;
  const url = new URL(POSTGRES);
  url.searchParams.set('options', `-csearch_path=${name}`);
  if (!schemas.has(folder)) await queryPostgres(POSTGRES, `CREATE SCHEMA ${name}`);
  schemas.set(folder, { name, url: url.href });
  return { DATABASE_URL: url.href, SIGNALBOX_SECRET: `secret of ${name}` };
}

export async function dropDatabaseIn(folder: string) {
  const schema = schemas.get(folder);
  if (schema) await queryPostgres(schema.url, `DROP SCHEMA ${schema.name} CASCADE`);
}

/** Runs SQL on a server's database from a connection of its own, which sees only what is committed. */
export async function query(folder: string, sql: string, ...parameters: unknown[]): Promise<any[]> {
  const schema = schemas.get(folder);
  if (schema) return queryPostgres(schema.url, sql, parameters);
  const source = await new DataSource(sqliteOptions(fileIn(folder))).initialize();
  try {
    return await source.query(sql, parameters);
  } finally {
    await source.destroy();
  }
}

export async function queryPostgres(url: string, sql: string, parameters: unknown[] = []) {
  const client = new pg.Client(clientOptions(url));
  await client.connect();
  try {
    let count = 0;
    return (
      await client.query(
        sql.replaceAll('?', () => `$${++count}`),
        parameters,
      )
    ).rows;
  } finally {
    await client.end();
  }
}
