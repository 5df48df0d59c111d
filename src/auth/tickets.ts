import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { RequestError } from '../common/errors.js';
import { MINUTE } from '../common/time-units.js';
import { Keyring } from '../database/keyring.js';
import { Authenticator } from './authenticator.js';
import type { Caller } from './caller.js';
import { Keys } from './keys.js';

const TO_START = MINUTE;
const TO_RESUME = 60 * MINUTE;

export interface Ticket {
  id: string;
  caller: Caller;
  /** Throws if it is too late to start a task with it. */
  assertFresh(): void;
}

/** The hash of the key's secret ties the ticket to that secret. */
type Contents = [id: string, caller: Pick<Caller, 'id' | 'issuer'>, issuedAt: number, hash: string | null];

/** Stand-ins for a key where it would have to go in a URL. They are sealed, so nothing is stored. */
@Injectable()
export class Tickets {
  constructor(
    private readonly keyring: Keyring,
    private readonly authenticator: Authenticator,
    private readonly keys: Keys,
  ) {}

  issue(caller: Caller): { ticket: string; expiresAt: number } {
    const now = Date.now();
    // A key's grants are looked up again, and could be too long for a URL.
    const holder = caller.issuer === undefined ? { id: caller.id } : caller;
    const contents: Contents = [randomUUID(), holder, now, this.hashOf(caller)];
    return { ticket: this.keyring.seal('ticket', contents), expiresAt: now + TO_START };
  }

  async read(ticket: string): Promise<Ticket> {
    const contents = this.keyring.unseal('ticket', ticket) as Contents | undefined;
    const caller = contents && this.authenticator.current(contents[1]);
    if (!caller || contents[3] !== this.hashOf(caller))
      throw new RequestError('unauthenticated', 'Unauthorized: the ticket is not valid');
    const [id, , issuedAt] = contents;
    const assertYoungerThan = (age: number) => {
      if (Date.now() > issuedAt + age)
        throw new RequestError('unauthenticated', 'Unauthorized: the ticket has expired');
    };
    assertYoungerThan(TO_RESUME);
    await this.authenticator.count(caller);
    return { id, caller, assertFresh: () => assertYoungerThan(TO_START) };
  }

  private hashOf({ id }: Caller): string | null {
    return this.keys.ofCaller(id)?.hash ?? null;
  }
}
