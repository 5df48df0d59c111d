import { RequestError } from '../common/errors.js';
import type { CallerRole, Grants } from '../config/access-settings.js';

export interface Caller extends Grants {
  /** `issuer:name`. It stays the same when the secret changes, and owns the caller's tasks and spend. */
  id: string;
  role: CallerRole;
  /** In milliseconds since 1970. */
  expiresAt?: number;
  /** For a caller that came with a token: the configured issuer's id. */
  issuer?: string;
  /** The secret that it came with has stopped working since. */
  withdrawn?: boolean;
}

/** Later grants replace earlier ones, a field at a time. */
export function callerWith(id: string, ...layers: (Grants | undefined)[]): Caller {
  const last = <Name extends keyof Grants>(name: Name) =>
    layers.findLast((grants) => grants?.[name] !== undefined)?.[name];
  return {
    id,
    role: last('role') ?? 'agent',
    budget: last('budget'),
    rateLimit: last('rateLimit'),
    skills: last('skills'),
    models: last('models'),
  };
}

/** In milliseconds. Nothing cuts short what was begun with a token, since tokens are short-lived. */
export function accessLeft({ withdrawn, issuer, expiresAt }: Caller): number {
  if (withdrawn) return 0;
  return issuer === undefined && expiresAt !== undefined ? expiresAt - Date.now() : Infinity;
}

export function accessLost(): RequestError {
  return new RequestError('unauthenticated', 'Unauthorized: the key is no longer valid');
}

/** A caller is let in on a request's headers, and its body may come minutes later. */
export function assertStillValid(caller: Caller): void {
  if (accessLeft(caller) <= 0) throw accessLost();
}

export function assertStillAdmin(caller: Caller): void {
  assertStillValid(caller);
  if (caller.role !== 'admin') throw new RequestError('forbidden', 'Forbidden: this is no longer an admin key');
}

export function mayUseSkill({ skills }: Caller, skillId: string): boolean {
  return skills === undefined || skills.includes(skillId);
}

export function assertMayUseSkill(caller: Caller, skillId: string): void {
  if (!mayUseSkill(caller, skillId))
    throw new RequestError('forbidden', `Forbidden: this caller may not use the skill ${skillId}`);
}
