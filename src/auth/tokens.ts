import { hash } from 'node:crypto';
import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { decodeJwt } from 'jose';
import { EnvHttpProxyAgent } from 'undici';
import { MINUTE } from '../common/time-units.js';
import { Config } from '../config/config.js';
import { Log } from '../telemetry/log.js';
import type { Caller } from './caller.js';
import { Issuer } from './issuer.js';

/** Checking a signature costs as much as the rest of a call, so a good token is trusted again for this long. */
const REMEMBER_FOR = MINUTE;
const MOST_REMEMBERED = 10_000;
const NO_PROXY = { httpProxy: '', httpsProxy: '', noProxy: '' };

/** JWTs from the configured issuers. */
@Injectable()
export class Tokens implements OnApplicationShutdown {
  private readonly issuers: Issuer[];
  private readonly dispatcher: EnvHttpProxyAgent;
  private readonly remembered = new Map<string, { caller: Caller; until: number }>();

  constructor(config: Config, log: Log) {
    this.dispatcher = new EnvHttpProxyAgent({ ...(config.proxy ?? NO_PROXY), maxResponseSize: 2 ** 20 });
    this.issuers = config.issuers.map((settings) => {
      const onOutage = (error: unknown) =>
        log.throttledError("Cannot fetch an issuer's keys", { issuer: settings.id, error });
      return new Issuer(settings, this.dispatcher, onOutage);
    });
  }

  trusts(issuerId: string): boolean {
    return this.issuers.some(({ settings }) => settings.id === issuerId);
  }

  /** Undefined for anything that does not claim to be from one of the issuers. */
  async callerOf(token: string): Promise<Caller | undefined> {
    if (this.issuers.length === 0) return undefined;
    const digest = hash('sha256', token);
    const known = this.remembered.get(digest);
    if (known && known.until > Date.now()) return known.caller;
    const caller = await this.issuerOf(token)?.callerOf(token);
    if (!caller) return undefined;
    if (this.remembered.size >= MOST_REMEMBERED) this.remembered.clear();
    this.remembered.set(digest, { caller, until: Math.min(Date.now() + REMEMBER_FOR, caller.expiresAt ?? 0) });
    return caller;
  }

  async onApplicationShutdown(): Promise<void> {
    await this.dispatcher.destroy();
  }

  /** Several entries may share an issuer, each for its own audience. */
  private issuerOf(token: string): Issuer | undefined {
    try {
      const { iss, aud } = decodeJwt(token);
      const named = this.issuers.filter(({ settings }) => settings.issuer === iss);
      return named.find(({ settings }) => [aud].flat().includes(settings.audience)) ?? named[0];
    } catch {
      return undefined;
    }
  }
}
