import { existsSync } from 'node:fs';
import type { Config } from '../config/config.js';
import { ProviderSettings } from '../config/provider-settings.js';
import { readWithoutLock } from '../database/inspection.js';
import { Keyring, secretPathOf } from '../database/keyring.js';
import { unsealSettings } from '../providers/routing-entries.js';

interface StoredProvider {
  id: string;
  /** Undefined if the secret does not open them. */
  settings?: ProviderSettings;
}

const ENABLED = `SELECT id, sealed FROM routing_entries
  WHERE kind = 'provider' AND sealed IS NOT NULL AND disabled = 0 ORDER BY created_at`;

/** The providers from the admin API that a start would use. The database must be up to date. */
export async function storedProviders({ databaseUrl, secret, providers }: Config): Promise<StoredProvider[]> {
  const rows = await readWithoutLock(databaseUrl, (source) => source.query<{ id: string; sealed: string }[]>(ENABLED));
  // Opening the keyring would write a secret where there is none.
  const hasSecret = secret !== undefined || existsSync(secretPathOf(databaseUrl));
  const keyring = hasSecret ? Keyring.open(secret, databaseUrl) : undefined;
  return rows
    .filter((row) => !providers.some(({ id }) => id === row.id))
    .map(({ id, sealed }) => ({ id, settings: keyring && unsealSettings(keyring, ProviderSettings, sealed) }));
}
