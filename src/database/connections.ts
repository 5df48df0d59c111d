import type { DataSource } from 'typeorm';
import type { Peers } from './peers.js';
import type { BatchWriter } from './write.js';

/** A database that this process has opened and migrated. */
export interface Connections {
  reader: DataSource;
  writer: BatchWriter;
  /** Undefined if the database is this server's alone. */
  peers?: Peers;
  /** Gives up on a connection that is down, so that the queue can empty. */
  stopWaiting?(): void;
  close(): Promise<void>;
}
