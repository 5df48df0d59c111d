import type { Socket } from 'node:net';
import pg from 'pg';
import { DataSource, type DataSourceOptions } from 'typeorm';
import { messageOf, RequestError, Unavailable } from '../../common/errors.js';
import { StorageUnavailable } from '../write.js';

export type PostgresOptions = Extract<DataSourceOptions, { type: 'postgres' }>;

export const CONNECT_TIMEOUT = 3000;

const QUERY_CANCELED = '57014';

/** In milliseconds since 1970. Leases go by this clock alone. */
export const NOW = '(extract(epoch FROM clock_timestamp()) * 1000)::bigint';

// Each schema is a deployment of its own, with its own channel and locks.
export const CHANNEL = "'signalbox_' || md5(current_schema())";

export function lockKeys(name: string): string {
  return `hashtext('signalbox ' || ${name}), hashtext(current_schema())`;
}

/** Counts and times are safe as numbers. Money is always read as text. */
const types = new pg.TypeOverrides();
types.setTypeParser(pg.types.builtins.INT8, Number);
types.setTypeParser(pg.types.builtins.NUMERIC, Number);

export function clientOptions(url: string): pg.ClientConfig {
  return {
    connectionString: url,
    application_name: 'signalbox',
    connectionTimeoutMillis: CONNECT_TIMEOUT,
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
    types,
  };
}

/** For names and messages, since PostgreSQL's text cannot hold these. Users' content is stored as JSON, which can. */
export function storableText(text: string): string {
  return text.toWellFormed().replaceAll('\0', '\uFFFD');
}

/** Failures of the connection or the server, as opposed to those of one statement. */
export function isOutage(error: unknown): boolean {
  const { code } = error as { code?: string };
  // Anything that the server itself reports has a code of five characters with a digit in it.
  return !/^(?=.*\d)\w{5}$/.test(code ?? '') || /^(08|28|3D|53|57|58|25006|55P03)/.test(code ?? '');
}

/** The server's words, if it is read-only, out of disk or memory, or locked. Other errors may name a user or a host. */
export function whyUnwritable(error: unknown): string | undefined {
  const { code = '' } = (error ?? {}) as { code?: string };
  return /^(25006|53[12]00|55P03)$/.test(code) ? messageOf(error) : undefined;
}

/** Reads fail with errors that a caller can be shown. */
export class PostgresSource extends DataSource {
  constructor(options: PostgresOptions, readTimeout?: number) {
    const { connectionString, ...settings } = clientOptions(options.url ?? '');
    const extra = { ...settings, onConnect: readTimeout && ((client: pg.Client) => limitReads(client, readTimeout)) };
    super({ ...options, driver: pg, installExtensions: false, extra, poolErrorHandler: () => undefined });
  }

  override createQueryRunner(...mode: Parameters<DataSource['createQueryRunner']>) {
    const runner = super.createQueryRunner(...mode);
    const query = runner.query.bind(runner);
    runner.query = ((...given: Parameters<typeof query>) =>
      query(...given).catch((error: unknown) => {
        throw explained(error);
      })) as typeof query;
    return runner;
  }
}

/** The database ends a slow statement itself. If not even that is heard, the connection has gone silent. */
async function limitReads(client: pg.Client, timeout: number): Promise<void> {
  const socket = client.connection.stream as Socket;
  socket.setTimeout(timeout + CONNECT_TIMEOUT, () => socket.destroy());
  await client.query(`SET statement_timeout TO ${Math.ceil(timeout)}`);
}

function explained(error: unknown): unknown {
  const { code } = error as { code?: string };
  const cause = whyUnwritable(error);
  // Drawing a serial is a write, though a reading connection does it.
  if (cause) return new StorageUnavailable(cause);
  if (isOutage(error)) {
    const message = code === QUERY_CANCELED ? 'The database took too long to answer' : 'The database cannot be reached';
    const unavailable = new Unavailable(message);
    return Object.assign(unavailable, { cause: messageOf(error) });
  }
  const holdsNul = code === '22021';
  return holdsNul ? new RequestError('invalid_params', 'Invalid params: a name or filter must not hold NUL') : error;
}
