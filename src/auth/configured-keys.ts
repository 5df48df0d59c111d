import { hash } from 'node:crypto';
import type { KeyTerms } from '../config/access-settings.js';
import type { Config } from '../config/config.js';

interface HashedKey {
  id: string;
  hash: string;
}

interface ConfiguredKey extends HashedKey {
  source: 'env' | 'file';
  terms: KeyTerms;
}

export function configuredKeys({ environmentKeys, keys }: Config): ConfiguredKey[] {
  const from = (source: ConfiguredKey['source'], settings: Config['keys']) =>
    settings.map(({ id, secret, ...terms }) => ({ source, id, hash: hash('sha256', secret), terms }));
  return [...from('env', environmentKeys), ...from('file', keys)];
}

/**
 * Names each configured key that has an issued key's secret. It would go on working, without the issued one's limits,
 * once that was revoked or rotated.
 */
export function sharedSecrets(configured: ConfiguredKey[], issued: HashedKey[]): string[] {
  const issuedIds = new Map(issued.map((key) => [key.hash, key.id]));
  return configured.flatMap((key) => {
    const issuedId = issuedIds.get(key.hash);
    if (issuedId === undefined) return [];
    const name = key.source === 'env' ? `the ${key.id} key in the environment` : `the key ${key.id} in the file`;
    return `The issued key ${issuedId} has the same secret as ${name}. Remove it there: only its callers need it.`;
  });
}
