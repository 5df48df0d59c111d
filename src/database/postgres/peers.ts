import { filter, map, type Observable } from 'rxjs';
import { announce, type Beat, type Peers } from '../peers.js';
import { type BatchWriter, defineWrite } from '../write.js';
import { lockKeys, NOW } from './driver.js';
import type { Session } from './session.js';

/** Renews only a lease that is a quarter gone, since every commit waits for the disk. */
const BEAT = `WITH renewed AS (
    UPDATE nodes SET lease_until = ${NOW} + $2 WHERE id = $1 AND lease_until < ${NOW} + $2 * 3 / 4)
  SELECT (SELECT COALESCE(json_object_agg(name, version), '{}') FROM topics) AS versions,
    COUNT(*) FILTER (WHERE id = $1) AS own,
    COUNT(*) FILTER (WHERE id <> $1 AND lease_until >= ${NOW}) AS others,
    COUNT(*) FILTER (WHERE id <> $1 AND lease_until < ${NOW}) AS overdue
  FROM nodes`;

/** A paused node still has its connection, and with it its locks. */
const DISCONNECT_OVERDUE = `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = current_user
  AND application_name IN (SELECT name FROM nodes WHERE id <> $1 AND lease_until < ${NOW})`;

/** A database that has just started gives every node one lease to come back in. */
const expelOverdue = defineWrite(
  'expel_overdue_nodes',
  { lease: 'integer' },
  {
    sql: `DELETE FROM nodes WHERE id <> :node AND lease_until < :now
      AND extract(epoch FROM pg_postmaster_start_time()) * 1000 < :now - :lease`,
    mustChange: true,
  },
  ...announce('nodes'),
);

const leave = defineWrite('leave_nodes', {}, { sql: 'DELETE FROM nodes WHERE id = :node' }, ...announce('nodes'));

export class PostgresPeers implements Peers {
  readonly signals: Observable<string[]>;
  readonly disconnected: Observable<void>;
  readonly expelled: Observable<void>;

  constructor(
    private readonly session: Session,
    private readonly writer: BatchWriter,
  ) {
    this.disconnected = session.disconnected;
    this.expelled = session.expelled;
    this.signals = session.notifications.pipe(
      filter((payload) => parseInt(payload) !== session.node),
      map((payload) => payload.split(' ').slice(1)),
    );
  }

  get node(): number {
    return this.session.node;
  }

  async beat(): Promise<Beat> {
    const { session } = this;
    const { own, overdue, ...beat } = await session.use(async (client) => {
      const values = [session.node, session.lease];
      const { rows } = await client.query<Beat & { own: number; overdue: number }>({
        name: 'beat',
        text: BEAT,
        values,
      });
      return rows[0] as (typeof rows)[number];
    });
    if (own === 0) await session.recover();
    else if (overdue > 0) await this.expelOverdue();
    return beat;
  }

  tryLock(name: string): Promise<(() => Promise<void>) | undefined> {
    const { session } = this;
    return session.use(async (client) => {
      const sql = `SELECT pg_try_advisory_lock(${lockKeys('$1')}) AS locked`;
      const { rows } = await client.query<{ locked: boolean }>(sql, [name]);
      const unlock = async (current: typeof client) => {
        if (current === client) await client.query(`SELECT pg_advisory_unlock(${lockKeys('$1')})`, [name]);
      };
      // If that fails, the lock has gone with the connection.
      return rows[0]?.locked ? () => session.use(unlock).catch(() => undefined) : undefined;
    });
  }

  /** Lets the others take over at once. If this fails, they do when the lease runs out. */
  async leave(): Promise<void> {
    await this.writer.commit([[leave({})]]).catch(() => undefined);
  }

  private async expelOverdue(): Promise<void> {
    const { session } = this;
    await session.use((client) => client.query(DISCONNECT_OVERDUE, [session.node]));
    // What cut this node off may have cut off the others, and they get the same time to come back.
    if (performance.now() - session.recoveredAt < session.lease) return;
    await this.writer.commit([[expelOverdue({ lease: session.lease })]]);
  }
}
