import { setTimeout as sleep } from 'node:timers/promises';
import {
  createRemoteJWKSet,
  customFetch,
  errors,
  type FetchImplementation,
  type JWSHeaderParameters,
  type JWTPayload,
  jwtVerify,
} from 'jose';
import { type Dispatcher, fetch } from 'undici';
import { messageOf, RequestError, Unavailable } from '../common/errors.js';
import { isJsonObject } from '../common/json.js';
import { type ClaimRuleSettings, type IssuerSettings, trustedUrl } from '../config/access-settings.js';
import { type Caller, callerWith } from './caller.js';

const FETCH_TIMEOUT = 5000;

/** A token with an unknown key id makes us fetch the keys again, and anyone can send one, so at most this often. */
const REFETCH_PAUSE = 1000;

const CLOCK_TOLERANCE_SECONDS = 5;

type KeySet = ReturnType<typeof createRemoteJWKSet>;

export function discoveryUrlOf({ issuer }: IssuerSettings): string {
  return `${issuer.replace(/\/$/, '')}/.well-known/openid-configuration`;
}

/** One OpenID Connect issuer. It is first contacted when one of its tokens arrives. */
export class Issuer {
  private keySet: Promise<KeySet> | undefined;

  constructor(
    readonly settings: IssuerSettings,
    private readonly dispatcher: Dispatcher,
    private readonly onOutage: (error: unknown) => void,
  ) {}

  async callerOf(token: string): Promise<Caller> {
    const { id, callerClaim, rules, requireRule } = this.settings;
    const claims = await this.verify(token);
    const name = claimIn(claims, callerClaim);
    if (typeof name !== 'string' || !/^[^\p{C}]{1,500}$/u.test(name))
      throw refusal(`it has no usable "${callerClaim}" claim`);
    const rule = rules.find((candidate) => matches(claims, candidate));
    if (requireRule && !rule)
      throw new RequestError('forbidden', 'Forbidden: the token has no claim that grants access');
    return { ...callerWith(`jwt:${id}:${name}`, this.settings, rule), issuer: id, expiresAt: (claims.exp ?? 0) * 1000 };
  }

  private async verify(token: string): Promise<JWTPayload> {
    const { issuer, audience } = this.settings;
    const options = { issuer, audience, requiredClaims: ['exp'], clockTolerance: CLOCK_TOLERANCE_SECONDS };
    try {
      return (await jwtVerify(token, (header: JWSHeaderParameters) => this.keyFor(header), options)).payload;
    } catch (error) {
      throw error instanceof RequestError ? error : refusal(messageOf(error));
    }
  }

  private async keyFor(header: JWSHeaderParameters): ReturnType<KeySet> {
    try {
      const keySet = await (this.keySet ??= this.discover());
      const mayBeStale = keySet.coolingDown;
      return await keySet(header).catch(async (error: unknown) => {
        // The issuer may have rotated its key within the pause.
        if (!(error instanceof errors.JWKSNoMatchingKey && mayBeStale)) throw error;
        await sleep(REFETCH_PAUSE);
        return keySet(header);
      });
    } catch (error) {
      const tokenFaults = [errors.JWKSNoMatchingKey, errors.JWKSMultipleMatchingKeys, errors.JOSENotSupported];
      if (tokenFaults.some((fault) => error instanceof fault)) throw error;
      this.onOutage(error);
      const message = `The signing keys of the issuer ${this.settings.id} cannot be fetched`;
      throw new Unavailable(message, REFETCH_PAUSE);
    }
  }

  private async discover(): Promise<KeySet> {
    const { dispatcher } = this;
    const viaDispatcher = (url: string, init: object) => fetch(url, { ...init, dispatcher });
    try {
      return createRemoteJWKSet(new URL(this.settings.jwksUrl ?? (await this.discoveredJwksUrl())), {
        timeoutDuration: FETCH_TIMEOUT,
        cooldownDuration: REFETCH_PAUSE,
        [customFetch]: viaDispatcher as unknown as FetchImplementation,
      });
    } catch (error) {
      setTimeout(() => (this.keySet = undefined), REFETCH_PAUSE).unref();
      throw error;
    }
  }

  private async discoveredJwksUrl(): Promise<string> {
    const signal = AbortSignal.timeout(FETCH_TIMEOUT);
    const response = await fetch(discoveryUrlOf(this.settings), {
      dispatcher: this.dispatcher,
      signal,
      redirect: 'error',
    });
    const document = await response.json();
    const { issuer, jwks_uri: url } = isJsonObject(document) ? document : {};
    if (issuer !== this.settings.issuer) throw new Error('Its discovery document names another issuer');
    if (!trustedUrl.test(url)) throw new Error(`Its jwks_uri is not ${trustedUrl.expected}`);
    return url as string;
  }
}

/** A name with dots is a claim of that very name, or else a path such as `realm_access.roles`. */
function claimIn(claims: JWTPayload, name: string): unknown {
  return (
    claims[name] ??
    name.split('.').reduce<unknown>((value, key) => (isJsonObject(value) ? value[key] : undefined), claims)
  );
}

function matches(claims: JWTPayload, { claim, value }: ClaimRuleSettings): boolean {
  const given = claimIn(claims, claim);
  // Only scopes are lists in a string. In any other claim a space is part of the value.
  const values: unknown[] =
    typeof given === 'string' && /^(scope|scp)$/.test(claim) ? given.split(' ') : [given].flat();
  return values.some((item) => (typeof item === 'string' || typeof item === 'boolean') && String(item) === value);
}

function refusal(problem: string): RequestError {
  return new RequestError('unauthenticated', `Unauthorized: the token is not valid (${problem})`);
}
