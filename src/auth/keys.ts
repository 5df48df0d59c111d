import { hash, randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Subject } from 'rxjs';
import { Cluster, type InTurn } from '../cluster/cluster.js';
import { excerpt, RequestError, StartupError } from '../common/errors.js';
import type { KeyTerms } from '../config/access-settings.js';
import { Config } from '../config/config.js';
import { Database } from '../database/database.js';
import { announce } from '../database/peers.js';
import { StoredSettings } from '../database/stored-settings.js';
import { defineWrite, type Write } from '../database/write.js';
import { ApiKeyEntity } from './api-key.entity.js';
import { type Caller, callerWith } from './caller.js';
import { configuredKeys, sharedSecrets } from './configured-keys.js';

/** Where a key is kept, which is also the namespace of its caller's id. `key` is the database. */
export type KeySource = 'env' | 'file' | 'key';

export interface Key extends Omit<ApiKeyEntity, 'createdAt'> {
  source: KeySource;
  /** One for each secret. Changed in place, so that running tasks keep to new terms too. */
  caller: Caller;
  createdAt: number | null;
}

type KeyRow = Omit<Key, 'source' | 'caller'>;

const saveKey = defineWrite(
  'save_key',
  { id: 'text', hash: 'text', createdAt: 'integer', rotatedAt: 'integer', revokedAt: 'integer', terms: 'json' },
  {
    sql: `INSERT INTO api_keys (id, hash, terms, created_at, rotated_at, revoked_at)
      VALUES (:id, :hash, :terms, :createdAt, :rotatedAt, :revokedAt)
      ON CONFLICT (id) DO UPDATE SET hash = excluded.hash, terms = excluded.terms,
        rotated_at = excluded.rotated_at, revoked_at = excluded.revoked_at
      WHERE api_keys.revoked_at IS NULL`,
  },
  ...announce('keys'),
);

/** Every key. Each change takes a write, such as an audit entry, that commits with it. */
@Injectable()
export class Keys {
  /** Each key as it is issued or changed. */
  readonly changed = new Subject<Key>();
  private readonly byCallerId = new Map<string, Key>();
  /** By hash, so that the time of a look-up says nothing about a secret. */
  private readonly byHash = new Map<string, Key>();
  /** By id: the callers of secrets that were rotated away, which running tasks may still hold. */
  private readonly formerCallers = new Map<string, Caller[]>();
  private readonly inTurn: InTurn;

  constructor(
    private readonly config: Config,
    private readonly database: Database,
    private readonly settings: StoredSettings,
    cluster: Cluster,
  ) {
    this.inTurn = cluster.share('keys', () => this.reread());
  }

  async load(): Promise<void> {
    const [configured, issued] = [configuredKeys(this.config), await this.stored()];
    const shared = sharedSecrets(configured, issued);
    if (shared.length > 0) throw new StartupError(shared.join('\n'));
    for (const key of configured) this.adopt(key.source, { ...key, createdAt: null, rotatedAt: null, revokedAt: null });
    for (const row of issued) this.adopt('key', row);
  }

  /** Revoked ones too. */
  all(): Key[] {
    return [...this.byCallerId.values()];
  }

  withSecret(secret: string): Key | undefined {
    return this.byHash.get(hash('sha256', secret));
  }

  ofCaller(callerId: string): Key | undefined {
    return this.byCallerId.get(callerId);
  }

  /** By its id, or by its caller's. */
  named(id: string): Key {
    const key = this.ofCaller(`key:${id}`) ?? this.ofCaller(id) ?? this.all().find((other) => other.id === id);
    if (key) return key;
    throw new RequestError('not_found', `Key not found: ${excerpt(id)}`);
  }

  issue(id: string, terms: KeyTerms, alongside: Write): Promise<{ key: Key; secret: string }> {
    return this.inTurn(async () => {
      if (this.ofCaller(`key:${id}`) ?? this.ofCaller(`file:${id}`)) {
        throw new RequestError('conflict', `A key has or had the id ${id}, and ids are never reused`, { field: 'id' });
      }
      const secret = newSecret();
      const row = { id, hash: hash('sha256', secret), terms, createdAt: Date.now(), rotatedAt: null, revokedAt: null };
      await this.settings.set('keysRequired', true, [writeOf(row), alongside]);
      return { key: this.publish(row), secret };
    });
  }

  update(id: string, change: (terms: KeyTerms) => KeyTerms, alongside: Write): Promise<Key> {
    return this.change(id, ({ terms }) => ({ terms: change(terms) }), alongside);
  }

  async rotate(id: string, alongside: Write): Promise<{ key: Key; secret: string }> {
    const secret = newSecret();
    const key = await this.change(id, () => ({ hash: hash('sha256', secret), rotatedAt: Date.now() }), alongside);
    return { key, secret };
  }

  revoke(id: string, alongside: Write): Promise<Key> {
    return this.change(id, () => ({ revokedAt: Date.now() }), alongside);
  }

  private change(id: string, changesTo: (key: Key) => Partial<ApiKeyEntity>, alongside: Write): Promise<Key> {
    return this.inTurn(async () => {
      const key = this.named(id);
      if (key.source !== 'key') {
        const place = key.source === 'env' ? 'the environment' : 'the configuration file';
        throw new RequestError('conflict', `The key ${key.id} comes from ${place}. Change it there, and restart.`);
      }
      if (key.revokedAt !== null) throw new RequestError('conflict', `The key ${key.id} has been revoked`);
      const row = { ...key, ...changesTo(key) };
      await this.database.commit([writeOf(row), alongside]);
      return this.publish(row);
    });
  }

  private async reread(): Promise<void> {
    const stateOf = (row?: KeyRow) => JSON.stringify([row?.hash, row?.revokedAt, row?.terms]);
    for (const row of await this.stored()) {
      if (stateOf(row) !== stateOf(this.ofCaller(`key:${row.id}`))) this.publish(row);
    }
  }

  private stored(): Promise<ApiKeyEntity[]> {
    return this.database.reader.manager.find(ApiKeyEntity, { order: { createdAt: 'ASC' } });
  }

  private publish(row: KeyRow): Key {
    const key = this.adopt('key', row);
    this.changed.next(key);
    return key;
  }

  private adopt(source: KeySource, row: KeyRow): Key {
    const { expiresAt } = row.terms;
    const caller = callerWith(`${source}:${row.id}`, row.terms);
    caller.expiresAt = expiresAt === undefined ? undefined : Date.parse(expiresAt);
    const before = this.ofCaller(caller.id);
    const key = { ...row, source, caller: before ? this.succeed(before, row, caller) : caller };
    this.byCallerId.set(caller.id, key);
    if (key.revokedAt === null) this.byHash.set(key.hash, key);
    return key;
  }

  /** Passes new terms to all who hold one of the key's callers, and returns the caller of its present secret. */
  private succeed(before: Key, { hash, revokedAt }: KeyRow, caller: Caller): Caller {
    this.byHash.delete(before.hash);
    const held = [...(this.formerCallers.get(caller.id) ?? []), before.caller];
    for (const earlier of held) Object.assign(earlier, caller);
    if (hash !== before.hash || revokedAt !== null) before.caller.withdrawn = true;
    if (hash === before.hash) return before.caller;
    this.formerCallers.set(caller.id, held);
    return caller;
  }
}

function writeOf(row: KeyRow): Write {
  return saveKey({ ...row, terms: JSON.stringify(row.terms) });
}

function newSecret(): string {
  return `sbx_${randomBytes(32).toString('base64url')}`;
}
