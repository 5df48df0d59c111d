import type { OnApplicationShutdown } from '@nestjs/common';
import type { DataSource } from 'typeorm';
import type { Class } from '../common/validation.js';
import type { Connections } from './connections.js';
import { dataSourceOptions } from './data-source.js';
import type { Peers } from './peers.js';
import { type NodeSettings, openPostgres } from './postgres/open.js';
import { sqlitePath } from './sqlite/driver.js';
import { openSqlite } from './sqlite/open.js';
import { WriteQueue } from './write-queue.js';
import { StorageUnavailable, type Write } from './write.js';

const RETRY_DELAY = 500;

export class Database implements OnApplicationShutdown {
  /** It has its own connections, so it sees only what is committed. Writes go through `commit`. */
  readonly reader: DataSource;
  readonly peers: Peers | undefined;
  private readonly queue: WriteQueue;
  private closing = false;

  private constructor(private readonly connections: Connections) {
    this.reader = connections.reader;
    this.peers = connections.peers;
    this.queue = new WriteQueue(connections.writer);
  }

  /** Brings the schema up to date. It locks a SQLite file, and joins the nodes of a PostgreSQL database. */
  static async open(url: string, entities: Class[], node?: NodeSettings): Promise<Database> {
    const options = dataSourceOptions(url, entities);
    if (options.type !== 'postgres') return new Database(await openSqlite(sqlitePath(url), options));
    return new Database(await openPostgres(url, options, node));
  }

  get queueFigures(): Pick<WriteQueue, 'depth' | 'commitTime'> {
    return this.queue;
  }

  /** Stores all the writes or none, after those that were asked for earlier. */
  commit(writes: readonly Write[]): Promise<void> {
    return new Promise((resolve, reject) => this.queue.add(writes, resolve, reject));
  }

  /** For facts that nobody waits on but that must not be lost: keeps trying while the database is unavailable. */
  commitEventually(writes: readonly Write[], onError: (error: unknown) => void, onStored?: () => void): void {
    const node = this.peers?.node;
    this.queue.add(writes, onStored, (error) => {
      if (!(error instanceof StorageUnavailable) || this.closing) return onError(error);
      // A node that was expelled meanwhile has come back as another, which owes nothing to the old one's work.
      const retry = () =>
        this.peers?.node === node ? this.commitEventually(writes, onError, onStored) : onError(error);
      setTimeout(retry, RETRY_DELAY).unref();
    });
  }

  /** Fails a commit that waits for a lost connection, and gives up on later ones. For a server that is stopping. */
  stopWaiting(): void {
    this.connections.stopWaiting?.();
  }

  async onApplicationShutdown(): Promise<void> {
    this.closing = true;
    this.stopWaiting();
    await this.queue.close();
    await this.connections.close();
  }
}
