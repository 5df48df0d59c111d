import { plainToInstance } from 'class-transformer';
import type { Class } from '../common/validation.js';
import type { Database } from '../database/database.js';
import type { Keyring } from '../database/keyring.js';
import { announce } from '../database/peers.js';
import { defineWrite, type Write } from '../database/write.js';
import type { Log } from '../telemetry/log.js';
import { type EntryKind, RoutingEntryEntity } from './routing-entry.entity.js';

export interface Entry<Settings> {
  settings: Settings;
  /** `file` covers the environment's too. */
  source: 'file' | 'api';
  disabled: boolean;
}

const PURPOSE = 'routing entry';

/** Undefined if they were encrypted under another secret. */
export function unsealSettings<Settings extends object>(
  keyring: Keyring,
  type: Class<Settings>,
  sealed: string,
): Settings | undefined {
  const plain = keyring.unseal(PURPOSE, sealed);
  return plain ? plainToInstance(type, plain) : undefined;
}

const saveEntry = defineWrite(
  'save_routing_entry',
  { kind: 'text', id: 'text', sealed: 'text', disabled: 'integer', at: 'integer' },
  {
    sql: `INSERT INTO routing_entries (kind, id, sealed, disabled, created_at) VALUES (:kind, :id, :sealed, :disabled, :at)
      ON CONFLICT (kind, id) DO UPDATE SET sealed = COALESCE(excluded.sealed, routing_entries.sealed), disabled = excluded.disabled`,
  },
  ...announce('routing'),
);

const deleteEntry = defineWrite(
  'delete_routing_entry',
  { kind: 'text', id: 'text' },
  { sql: 'DELETE FROM routing_entries WHERE kind = :kind AND id = :id' },
  ...announce('routing'),
);

/** The stored side of providers and combos. */
export class RoutingEntries {
  private rows: RoutingEntryEntity[] = [];

  private constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
    private readonly log: Log,
  ) {}

  static async open(database: Database, keyring: Keyring, log: Log): Promise<RoutingEntries> {
    const entries = new RoutingEntries(database, keyring, log);
    await entries.load();
    return entries;
  }

  async load(): Promise<void> {
    this.rows = await this.database.reader.manager.find(RoutingEntryEntity, { order: { createdAt: 'ASC' } });
  }

  /** The file's entries and then the stored ones. Of two with one id, the file's is used. */
  asLoaded<Settings extends { id: string }>(
    kind: EntryKind,
    type: Class<Settings>,
    inFile: Settings[],
  ): Entry<Settings>[] {
    const rows = new Map(this.rows.filter((row) => row.kind === kind).map((row) => [row.id, row]));
    const entries = inFile.map((settings): Entry<Settings> => {
      return { settings, source: 'file', disabled: Boolean(rows.get(settings.id)?.disabled) };
    });
    for (const { id, sealed, disabled } of rows.values()) {
      if (sealed === null || inFile.some((settings) => settings.id === id)) continue;
      const settings = unsealSettings(this.keyring, type, sealed);
      if (settings) entries.push({ settings, source: 'api', disabled: Boolean(disabled) });
      else
        this.log.error(`The stored ${kind} ${id} was encrypted under another secret. Restore that, or add it again.`);
    }
    return entries;
  }

  save(kind: EntryKind, { settings, source, disabled }: Entry<{ id: string }>, alongside: Write): Promise<void> {
    const sealed = source === 'api' ? this.keyring.seal(PURPOSE, settings) : null;
    const row = { kind, id: settings.id, sealed, disabled: Number(disabled), at: Date.now() };
    return this.database.commit([saveEntry(row), alongside]);
  }

  delete(kind: EntryKind, id: string, alongside: Write): Promise<void> {
    return this.database.commit([deleteEntry({ kind, id }), alongside]);
  }
}
