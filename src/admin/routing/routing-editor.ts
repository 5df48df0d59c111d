import { Injectable } from '@nestjs/common';
import { assertStillAdmin, type Caller } from '../../auth/caller.js';
import { excerpt, invalidParams, RequestError } from '../../common/errors.js';
import type { JsonObject } from '../../common/json.js';
import { flag } from '../../common/validation.js';
import { type Entry, RoutingEntries } from '../../providers/routing-entries.js';
import type { EntryKind } from '../../providers/routing-entry.entity.js';
import { RoutingChanges } from '../../routing/routing-changes.js';
import { Audit } from '../audit/audit.js';
import { patched } from '../http/partial.js';

/** What differs between editing providers and editing combos. */
export interface Editable<Settings> {
  kind: EntryKind;
  entries: ReadonlyMap<string, Entry<Settings>>;
  /** Validates the whole of new or changed settings. */
  read(plain: JsonObject, change?: { before: Settings; given: JsonObject }): Settings;
  /** Settings without their secrets. */
  show(settings: Settings): JsonObject;
  put(entry: Entry<Settings>): void;
  /** Throws if something depends on the entry. */
  checkUnused?(id: string): void;
  remove(id: string): void;
}

/** Checks a change, stores it with its audit entry, and only then puts it into effect. */
@Injectable()
export class RoutingEditor {
  constructor(
    private readonly changes: RoutingChanges,
    private readonly stored: RoutingEntries,
    private readonly audit: Audit,
  ) {}

  add<Settings extends { id: string }>(caller: Caller, editable: Editable<Settings>, body: unknown): Promise<string> {
    return this.changes.run(async () => {
      const { disabled = false, ...given } = patched({}, body);
      const settings = editable.read(given);
      if (editable.entries.has(settings.id)) {
        throw new RequestError('conflict', `There is already a ${editable.kind} ${settings.id}`, { field: 'id' });
      }
      await this.save(caller, 'create', editable, { settings, source: 'api', disabled: readFlag(disabled) });
      return settings.id;
    });
  }

  change<Settings extends { id: string }>(
    caller: Caller,
    editable: Editable<Settings>,
    id: string,
    body: unknown,
  ): Promise<void> {
    return this.changes.run(() => {
      const entry = named(editable.kind, editable.entries, id);
      const { disabled = entry.disabled, id: givenId = id } = patched({}, body);
      if (givenId !== id) throw invalidParams('id', 'cannot be changed');
      const given = Object.fromEntries(
        Object.entries(body as JsonObject).filter(([name]) => name !== 'disabled' && name !== 'id'),
      );
      const edited = Object.keys(given).length > 0;
      if (edited) assertEditable(editable.kind, entry);
      const settings = edited
        ? editable.read(patched(entry.settings, given), { before: entry.settings, given })
        : entry.settings;
      return this.save(
        caller,
        'update',
        editable,
        { settings, source: entry.source, disabled: readFlag(disabled) },
        body as JsonObject,
      );
    });
  }

  remove<Settings extends { id: string }>(caller: Caller, editable: Editable<Settings>, id: string): Promise<void> {
    return this.changes.run(async () => {
      const { kind } = editable;
      assertEditable(kind, named(kind, editable.entries, id));
      editable.checkUnused?.(id);
      await this.stored.delete(kind, id, this.audit.entry(caller, `${kind}.delete`, id));
      editable.remove(id);
    });
  }

  private async save<Settings extends { id: string }>(
    caller: Caller,
    action: string,
    editable: Editable<Settings>,
    entry: Entry<Settings>,
    change?: JsonObject,
  ): Promise<void> {
    assertStillAdmin(caller);
    const { settings, disabled } = entry;
    const details = { changed: change && Object.keys(change), ...editable.show(settings), disabled };
    await this.stored.save(
      editable.kind,
      entry,
      this.audit.entry(caller, `${editable.kind}.${action}`, settings.id, details),
    );
    editable.put(entry);
  }
}

export function named<Found>(kind: EntryKind, entries: ReadonlyMap<string, Found>, id: string): Found {
  const entry = entries.get(id);
  if (entry) return entry;
  throw new RequestError('not_found', `There is no ${kind} ${excerpt(id)}`);
}

function assertEditable(kind: EntryKind, { source, settings }: Entry<{ id: string }>): void {
  if (source === 'api') return;
  throw new RequestError(
    'conflict',
    `The ${kind} ${settings.id} comes from the configuration, so it can only be disabled here`,
  );
}

function readFlag(disabled: unknown): boolean {
  if (!flag.test(disabled)) throw invalidParams('disabled', `must be ${flag.expected}`);
  return disabled as boolean;
}
