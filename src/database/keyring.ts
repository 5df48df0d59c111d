import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto';
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { messageOf, StartupError } from '../common/errors.js';
import type { Config } from '../config/config.js';
import { sqlitePath } from './sqlite/driver.js';
import { isPostgres } from './url.js';

const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** PostgreSQL has no folder to keep a secret in. */
export function requireSecret({ databaseUrl, secret }: Config): void {
  if (!isPostgres(databaseUrl) || secret !== undefined) return;
  throw new StartupError(
    'On PostgreSQL, set SIGNALBOX_SECRET to a random text of 16 characters or more. It encrypts stored credentials.',
  );
}

export function secretPathOf(databaseUrl: string): string {
  return `${sqlitePath(databaseUrl)}.secret`;
}

/** Derives a key for each purpose from the server's one secret. */
export class Keyring {
  private readonly keys = new Map<string, Buffer>();

  constructor(private readonly secret: string) {}

  /** Without `SIGNALBOX_SECRET`, a file beside the database holds it. Only the holder of the database's lock may call this. */
  static open(secret: string | undefined, databaseUrl: string): Keyring {
    if (secret !== undefined) return new Keyring(secret);
    const path = secretPathOf(databaseUrl);
    try {
      if (!existsSync(path)) {
        // Renamed into place, so that a crash leaves no half-written secret.
        writeFileSync(`${path}.new`, `${randomBytes(32).toString('base64url')}\n`, { mode: 0o600, flush: true });
        renameSync(`${path}.new`, path);
      }
      const stored = readFileSync(path, 'utf8').trim();
      if (stored === '') throw new Error('it is empty');
      return new Keyring(stored);
    } catch (error) {
      throw new StartupError(
        `Cannot use the secret file ${path}: ${messageOf(error)}. Restore it, or set SIGNALBOX_SECRET.`,
      );
    }
  }

  /** 32 bytes that are always the same for one secret and purpose. */
  derive(purpose: string): Buffer {
    const key = this.keys.get(purpose) ?? Buffer.from(hkdfSync('sha256', this.secret, 'signalbox', purpose, 32));
    this.keys.set(purpose, key);
    return key;
  }

  /** Encrypts and authenticates a JSON value, as base64url. */
  seal(purpose: string, value: unknown): string {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv('aes-256-gcm', this.derive(purpose), nonce);
    const body = Buffer.concat([cipher.update(JSON.stringify(value)), cipher.final()]);
    return Buffer.concat([nonce, cipher.getAuthTag(), body]).toString('base64url');
  }

  /** Undefined if the text was changed, or sealed under another secret or purpose. */
  unseal(purpose: string, sealed: string): unknown {
    const bytes = Buffer.from(sealed, 'base64url');
    try {
      const decipher = createDecipheriv('aes-256-gcm', this.derive(purpose), bytes.subarray(0, NONCE_BYTES), {
        authTagLength: TAG_BYTES,
      });
      decipher.setAuthTag(bytes.subarray(NONCE_BYTES, NONCE_BYTES + TAG_BYTES));
      return JSON.parse(
        Buffer.concat([decipher.update(bytes.subarray(NONCE_BYTES + TAG_BYTES)), decipher.final()]).toString(),
      );
    } catch {
      return undefined;
    }
  }
}
