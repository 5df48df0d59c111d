import { hash } from 'node:crypto';
import type { DataSource, EntityManager, EntityMetadata } from 'typeorm';
import { NodeEntity, TopicEntity } from '../cluster.entities.js';
import { storableText } from './driver.js';

const PAGE_ROWS = 5000;
const PAGE_BYTES = 16 * 2 ** 20;

type Row = Record<string, string | null>;

export type Progress = (table: string, copied: number, total: number) => void;

/**
 * Copies every table of a SQLite database into an empty PostgreSQL one, in one transaction that commits only if each
 * table's count and checksum agree. Gives the number of rows in each.
 */
export function transfer(from: DataSource, to: DataSource, progress: Progress): Promise<Record<string, number>> {
  const tables = from.entityMetadatas
    .filter(({ target }) => target !== NodeEntity && target !== TopicEntity)
    .sort((a, b) => a.foreignKeys.length - b.foreignKeys.length);
  return to.transaction(async (manager) => {
    for (const { tableName } of tables) {
      const rows = await manager.query<unknown[]>(`SELECT 1 FROM "${tableName}" LIMIT 1`);
      if (rows.length > 0) throw new Error(`the target already has rows in ${tableName}. Name an empty database`);
    }
    const counts: Record<string, number> = {};
    for (const table of tables) counts[table.tableName] = await copyTable(from, manager, table, progress);
    return counts;
  });
}

async function copyTable(
  from: DataSource,
  to: EntityManager,
  table: EntityMetadata,
  progress: Progress,
): Promise<number> {
  const name = table.tableName;
  const columns = table.columns.map(({ databaseName }) => databaseName);
  const [{ total }] = await from.query<[{ total: number }]>(`SELECT COUNT(*) AS total FROM "${name}"`);
  let copied = 0;
  let checksum = 0n;
  for await (const rows of pagesOf(from, name, columns)) {
    for (const row of rows) {
      for (const column of columns) row[column] &&= storableText(row[column]);
      checksum += BigInt(
        `0x${hash('sha256', columns.map((column) => row[column] ?? '\x1e').join('\x1f')).slice(0, 15)}`,
      );
    }
    await to.query(`INSERT INTO "${name}" SELECT * FROM json_populate_recordset(NULL::"${name}", $1)`, [
      JSON.stringify(rows),
    ]);
    progress(name, (copied += rows.length), total);
  }
  const stored = await summaryOf(to, name, columns);
  if (stored.count !== total || BigInt(stored.checksum) !== checksum) throw new Error(`the copy of ${name} differs`);
  if (columns.includes('serial')) {
    await to.query(`SELECT setval(pg_get_serial_sequence('${name}', 'serial'), MAX(serial)) FROM "${name}"`);
  }
  await to.query(`ANALYZE "${name}"`);
  return total;
}

/** Every value as text, which keeps 64-bit amounts exact. */
async function* pagesOf(source: DataSource, table: string, columns: string[]): AsyncGenerator<Row[]> {
  const size = columns.map((column) => `COALESCE(octet_length("${column}"), 0)`).join(' + ');
  const values = columns.map((column) => `CAST("${column}" AS text) AS "${column}"`).join(', ');
  for (let after = 0; ;) {
    const sizes = await source.query<{ place: number; size: number }[]>(
      `SELECT rowid AS place, ${size} AS size FROM "${table}" WHERE rowid > ? ORDER BY rowid LIMIT ${PAGE_ROWS}`,
      [after],
    );
    let bytes = 0;
    const last = sizes.find((row) => (bytes += row.size) >= PAGE_BYTES) ?? sizes.at(-1);
    if (!last) return;
    yield await source.query<Row[]>(`SELECT ${values} FROM "${table}" WHERE rowid > ? AND rowid <= ?`, [
      after,
      last.place,
    ]);
    after = last.place;
  }
}

/** The same checksum as above, worked out by the target from what it stored. */
async function summaryOf(manager: EntityManager, table: string, columns: string[]) {
  const line = `concat_ws(chr(31), ${columns.map((column) => `COALESCE("${column}"::text, chr(30))`).join(', ')})`;
  const digest = `('x' || left(encode(sha256(convert_to(${line}, 'UTF8')), 'hex'), 15))::bit(60)::bigint`;
  const [summary] = await manager.query<[{ count: number; checksum: string }]>(
    `SELECT COUNT(*) AS count, COALESCE(SUM(${digest}), 0)::text AS checksum FROM "${table}"`,
  );
  return summary;
}
