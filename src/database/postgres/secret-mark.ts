import type pg from 'pg';
import { Keyring } from '../keyring.js';

const FAMILY = "hashtext('signalbox secret ' || current_schema())";

const OTHER_MARKS = `SELECT pid FROM pg_locks JOIN pg_database ON pg_database.oid = database
  WHERE datname = current_database() AND locktype = 'advisory' AND objsubid = 2
    AND classid = ${FAMILY}::oid AND objid <> $1::integer::oid`;

/** Shows which secret a node has, by a lock that goes with its connection. So a stopped cluster can change it. */
export class SecretMark {
  private readonly mark: number;

  constructor(secret: string) {
    this.mark = new Keyring(secret).derive('node mark').readInt32BE();
  }

  async show(client: pg.Client): Promise<void> {
    await client.query(`SELECT pg_advisory_lock_shared(${FAMILY}, $1)`, [this.mark]);
  }

  /** Nodes with different secrets could not read each other's credentials, tickets or signed cards. */
  async assertShared(client: pg.Client): Promise<void> {
    const { rows } = await client.query(OTHER_MARKS, [this.mark]);
    if (rows.length > 0)
      throw new Error('a running node has a different SIGNALBOX_SECRET. Use the same, or stop all nodes to change it');
  }
}
