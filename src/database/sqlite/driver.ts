import { promisify } from 'node:util';
import sqlite3, { type Database as Connection } from 'sqlite3';
import type { DataSource, DataSourceOptions } from 'typeorm';

// Everything that is particular to the `sqlite3` package is in this file.

export function sqliteOptions(path: string): DataSourceOptions {
  // TypeORM would switch on the driver's tracing, which formats every parameter of every call.
  return { type: 'sqlite', database: path, driver: { verbose: () => sqlite3 } };
}

export function sqlitePath(url: string): string {
  return url.replace(/^sqlite:(\/\/)?/, '');
}

/** TypeORM compiles a statement anew on each call, which costs more than running a batch. */
export async function prepare(source: DataSource, sql: string): Promise<PreparedStatement> {
  const connection = (await source.createQueryRunner().connect()) as Connection;
  return new Promise((resolve, reject) => {
    const statement = connection.prepare(sql, (error) => {
      if (error) return reject(error);
      resolve({
        run: promisify(statement.run.bind(statement)),
        close: () => new Promise((closed) => statement.finalize(() => closed())),
      });
    });
  });
}

export interface PreparedStatement {
  run(...parameters: (string | Buffer)[]): Promise<void>;
  close(): Promise<void>;
}
