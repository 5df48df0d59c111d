import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { Subject } from 'rxjs';
import { type RequestError, Unavailable } from '../../common/errors.js';
import { OneAtATime } from '../../common/one-at-a-time.js';
import { StorageUnavailable } from '../write.js';
import { CHANNEL, clientOptions, isOutage, NOW, whyUnwritable } from './driver.js';
import type { SecretMark } from './secret-mark.js';

const RECONNECT_PAUSE = 200;

/** A silent network must count as a lost connection. */
const QUERY_TIMEOUT = 15_000;

const SETTINGS = {
  lock_timeout: '10s',
  // These free the locks of a server whose machine has vanished.
  tcp_keepalives_idle: '10',
  tcp_keepalives_interval: '5',
  tcp_keepalives_count: '3',
  // Plans are kept, and one that was made while a table was small must not scan it when it is large.
  plan_cache_mode: 'force_generic_plan',
  enable_seqscan: 'off',
  // Only a plain index scan marks the entries of dead rows, so that the next one skips them.
  enable_bitmapscan: 'off',
  jit: 'off',
};

const SET_UP = [
  ...Object.entries(SETTINGS).map(([name, value]) => `SET ${name} TO '${value}'`),
  "SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'",
  `DO $$ BEGIN EXECUTE format('LISTEN %I', ${CHANNEL}); END $$`,
].join('; ');

const END_OLD_CONNECTIONS = `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
  WHERE application_name = $1 AND pid <> pg_backend_pid()`;

/** A try whose answer was lost may have left a row, whose lease would run out and have this node disconnected. */
const JOIN = `WITH earlier AS (DELETE FROM nodes WHERE name = $1)
  INSERT INTO nodes (name, lease_until, last_batch, last_conflicts)
  VALUES ($1, ${NOW} + $2, 0, '[]') RETURNING id`;

const RESUME = `UPDATE nodes SET lease_until = ${NOW} + $2 WHERE id = $1
  RETURNING last_batch AS batch, last_conflicts AS conflicts`;

const NO_NODE = -1;

const LOST = 'the connection was lost';

/** The conflicts of a batch that was committed, or why it counts as not committed. */
type Outcome = number[] | RequestError;

/** A node's own connection, which writes, listens and holds its locks. It reconnects and rejoins by itself. */
export class Session {
  /** Why nothing can be written just now, if that is so. */
  outage: RequestError | undefined;
  node = NO_NODE;
  /** When the last outage ended. */
  recoveredAt = -Infinity;
  readonly notifications = new Subject<string>();
  readonly disconnected = new Subject<void>();
  readonly expelled = new Subject<void>();

  private client = new pg.Client();
  private readonly name = `signalbox ${randomUUID()}`;
  private readonly turns = new OneAtATime();
  private lastBatch = 0;
  /** Of the present outage, or else the last. */
  private cause = LOST;
  private recovering: Promise<Outcome> | undefined;
  private state: 'opening' | 'open' | 'closed' = 'opening';

  constructor(
    private readonly url: string,
    readonly lease: number,
    private readonly secretMark?: SecretMark,
  ) {}

  async open(): Promise<void> {
    await this.connect();
    await this.secretMark?.assertShared(this.client);
    await this.join();
    this.state = 'open';
  }

  /** Gives `work` the connection to itself. A failure of the connection starts its recovery. */
  use<T>(work: (client: pg.Client) => Promise<T>): Promise<T> {
    return this.turns.run(async () => {
      if (this.outage) throw this.outage;
      const { client } = this;
      return work(client).catch((error: unknown) => {
        if (this.client === client && isOutage(error)) void this.recover(error);
        throw error;
      });
    });
  }

  nextBatch(): number {
    return ++this.lastBatch;
  }

  /** After the connection has failed. A batch whose answer was lost may have been committed, and this says which. */
  recover(error?: unknown): Promise<Outcome> {
    if (!this.outage) {
      this.blame(error);
      this.disconnected.next();
    }
    return (this.recovering ??= this.reconnect().finally(() => {
      this.recovering = undefined;
      // Only now, so that every write from before the expulsion has been refused.
      if (this.node === NO_NODE && this.state === 'open') void this.recover();
    }));
  }

  stopRecovering(): void {
    this.state = 'closed';
  }

  async close(): Promise<void> {
    this.stopRecovering();
    await this.recovering;
    await this.disconnect();
  }

  private blame(error: unknown): void {
    this.cause = whyUnwritable(error) ?? LOST;
    this.outage = new StorageUnavailable(this.cause);
  }

  private async reconnect(): Promise<Outcome> {
    for (await this.disconnect(); this.state === 'open'; await this.disconnect()) {
      await sleep(RECONNECT_PAUSE);
      // The readiness probe and the refused writes report the outage.
      const outcome = await this.resume().catch((error: unknown) => {
        if (this.outage instanceof StorageUnavailable) this.blame(error);
      });
      if (outcome !== undefined) return outcome;
    }
    return new StorageUnavailable(this.cause);
  }

  private async resume(): Promise<Outcome> {
    await this.connect();
    if (this.node === NO_NODE) await this.join();
    // As a commit, this also waits for a synchronous replica, which the one in doubt may never have reached.
    const { rows } = await this.client.query<{ batch: number; conflicts: string }>(RESUME, [this.node, this.lease]);
    if (!rows[0]) return this.expel();
    this.outage = undefined;
    this.recoveredAt = performance.now();
    if (rows[0].batch === this.lastBatch) return JSON.parse(rows[0].conflicts) as number[];
    return new StorageUnavailable(this.cause);
  }

  /** The error is not one that is tried again: a batch in doubt may have been committed, and now nothing can tell. */
  private expel(): RequestError {
    this.node = NO_NODE;
    this.outage = new Unavailable('This node lost its lease, and is joining again');
    this.expelled.next();
    return this.outage;
  }

  private async join(): Promise<void> {
    const { rows } = await this.client.query<{ id: number }>(JOIN, [this.name, this.lease]);
    this.node = rows[0]?.id ?? NO_NODE;
  }

  private async connect(): Promise<void> {
    const client = new pg.Client({ ...clientOptions(this.url), query_timeout: QUERY_TIMEOUT });
    this.client = client;
    client.on('error', () => {
      if (this.client === client && this.state === 'open') void this.recover();
    });
    client.on('notification', ({ payload = '' }) => this.notifications.next(payload));
    await client.connect();
    await client.query(`${SET_UP}; SET application_name TO '${this.name}'`);
    await client.query(END_OLD_CONNECTIONS, [this.name]);
    // Once the old connection has let go of this lock, its batch has been committed or never will be.
    await client.query('SELECT pg_advisory_lock(hashtextextended($1, 0))', [this.name]);
    await this.secretMark?.show(client);
  }

  private async disconnect(): Promise<void> {
    const ended = this.client.end().catch(() => undefined);
    // A polite end would wait for a server that may never answer.
    this.client.connection.stream.destroy();
    await ended;
  }
}
