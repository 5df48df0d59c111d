import type { IncomingHttpHeaders } from 'node:http';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { type MonoTypeOperatorFunction, Observable } from 'rxjs';
import { Cluster } from '../cluster/cluster.js';
import { RequestError } from '../common/errors.js';
import { Config } from '../config/config.js';
import { LONGEST_TIMER } from '../config/fields.js';
import { StoredSettings } from '../database/stored-settings.js';
import { Log } from '../telemetry/log.js';
import { accessLeft, accessLost, type Caller } from './caller.js';
import { Keys } from './keys.js';
import { signOfForeignRequest } from './local-request.js';
import { RateLimiter } from './rate-limiter.js';
import { SharedRateLimiter } from './shared-rate-limiter.js';
import { Tokens } from './tokens.js';

@Injectable()
export class Authenticator implements OnModuleInit {
  private readonly limiter = new RateLimiter();
  private readonly local: Caller = { id: 'local:developer', role: 'admin' };

  constructor(
    private readonly config: Config,
    private readonly keys: Keys,
    private readonly tokens: Tokens,
    private readonly settings: StoredSettings,
    private readonly cluster: Cluster,
    private readonly sharedLimiter: SharedRateLimiter,
    private readonly log: Log,
  ) {
    keys.changed.subscribe(() => (this.local.withdrawn = true));
  }

  async onModuleInit(): Promise<void> {
    await this.keys.load();
    const keys = this.keys.all();
    const hasIssuers = this.config.issuers.length > 0;
    if (this.keyless && (keys.length > 0 || hasIssuers)) await this.settings.set('keysRequired', true);
    if (!this.keyless && !hasIssuers && keys.every(({ revokedAt }) => revokedAt !== null)) {
      this.log.warn('This database has been used with keys, so every call is refused. Set SIGNALBOX_API_KEY.');
    }
  }

  /** No key or issuer has ever been configured: the server is for local development. */
  get keyless(): boolean {
    return !this.settings.get('keysRequired');
  }

  /** Finds who is calling, and counts the call against its rate limit. */
  async authenticate(headers: IncomingHttpHeaders): Promise<Caller> {
    this.admit(headers);
    if (this.keyless) return this.local;
    const secret = /^Bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1];
    if (!secret) throw unauthorized('send a key as "Authorization: Bearer <key>"');
    const key = this.keys.withSecret(secret);
    const caller = key ? key.caller : await this.tokens.callerOf(secret);
    if (!caller) throw unauthorized('the key is not valid');
    if (accessLeft(caller) <= 0) throw unauthorized('the key has expired');
    if (caller.rateLimit) await this.count(caller);
    return caller;
  }

  async count(caller: Caller): Promise<void> {
    if (this.cluster.shared) await this.sharedLimiter.count(caller);
    else this.limiter.count(caller, performance.now());
  }

  /** The check for public routes. Without keys, being local is all that protects the server. */
  admit(headers: IncomingHttpHeaders): void {
    const sign = this.keyless && signOfForeignRequest(headers);
    if (!sign) return;
    throw new RequestError(
      'forbidden',
      `Forbidden: a server without keys answers only local requests, and ${sign}. Set SIGNALBOX_API_KEY.`,
    );
  }

  /**
   * A caller of some time ago as it is now, unless it has lost its access. A token cannot be asked again, so its
   * caller stands for as long as its issuer does.
   */
  current(earlier: Pick<Caller, 'id' | 'issuer'>): Caller | undefined {
    if (this.keyless) return earlier.id === this.local.id ? this.local : undefined;
    if (earlier.issuer !== undefined) return this.tokens.trusts(earlier.issuer) ? (earlier as Caller) : undefined;
    const key = this.keys.ofCaller(earlier.id);
    return key?.revokedAt === null && accessLeft(key.caller) > 0 ? key.caller : undefined;
  }

  /** Fails a stream once its key is revoked, rotated, expired or no longer an admin's. */
  whileValid<T>(caller: Caller): MonoTypeOperatorFunction<T> {
    const wasAdmin = caller.role === 'admin';
    // Not built from operators, which would take a tenth of an open stream's memory.
    return (source) =>
      new Observable((subscriber) => {
        let expiry: NodeJS.Timeout | undefined;
        const end = () => subscriber.error(accessLost());
        const check = () => {
          clearTimeout(expiry);
          const left = wasAdmin && caller.role !== 'admin' ? 0 : accessLeft(caller);
          if (left <= 0) end();
          else if (left < LONGEST_TIMER) expiry = setTimeout(end, left);
        };
        const changes = this.keys.changed.subscribe((key) => {
          if (key.caller.id === caller.id || caller === this.local) check();
        });
        check();
        if (!subscriber.closed) source.subscribe(subscriber);
        return () => {
          clearTimeout(expiry);
          changes.unsubscribe();
        };
      });
  }
}

function unauthorized(problem: string): RequestError {
  return new RequestError('unauthenticated', `Unauthorized: ${problem}`);
}
