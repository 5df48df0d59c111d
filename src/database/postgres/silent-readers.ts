import type pg from 'pg';
import type { Observable } from 'rxjs';
import type { DataSource } from 'typeorm';
import { CONNECT_TIMEOUT } from './driver.js';

/**
 * What broke the node's own connection may have left those that read open and silent. A read would wait on one for
 * its whole timeout, and so would all who share that read. So each is closed unless it soon finishes one.
 */
export function dropSilentReaders(reader: DataSource, disconnected: Observable<void>): void {
  const pool = (reader.driver as unknown as { master: pg.Pool }).master;
  const lastAnswers = new Map<pg.PoolClient, number>();
  const answered = (client: pg.PoolClient) => lastAnswers.set(client, performance.now());
  pool.on('connect', answered);
  pool.on('release', (_error, client) => answered(client));
  pool.on('remove', (client) => lastAnswers.delete(client));
  disconnected.subscribe(() => {
    const lostAt = performance.now();
    setTimeout(() => {
      for (const [client, at] of lastAnswers) if (at <= lostAt) client.connection.stream.destroy();
    }, CONNECT_TIMEOUT).unref();
  });
}
