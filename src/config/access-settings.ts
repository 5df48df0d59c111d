import { Transform } from 'class-transformer';
import { MAX_USD } from '../common/money.js';
import {
  flag,
  httpUrl,
  integer,
  list,
  matching,
  number,
  oneOf,
  Optional,
  Required,
  type Rule,
  text,
  timestamp,
} from '../common/validation.js';
import { credential, identifier, Section, Sections, Unquoted } from './fields.js';

export const CALLER_ROLES = ['agent', 'admin'] as const;
export type CallerRole = (typeof CALLER_ROLES)[number];

export class BudgetSettings {
  @Unquoted() @Required(number(0, MAX_USD)) usd!: number;
  /** A calendar day or month in UTC. */
  @Optional(oneOf(['day', 'month'])) per: 'day' | 'month' = 'month';
}

export class RateLimitSettings {
  @Unquoted() @Optional(integer(1)) requestsPerMinute?: number;
  /** Tasks running at once. */
  @Unquoted() @Optional(integer(1)) concurrency?: number;
}

/** What a caller may do. Whatever is unset has no limit. */
export class Grants {
  @Optional(oneOf(CALLER_ROLES)) role?: CallerRole;
  @Section(BudgetSettings) budget?: BudgetSettings;
  @Section(RateLimitSettings) rateLimit?: RateLimitSettings;
  @Optional(list(0, 1000, identifier)) skills?: string[];
  /** Each is `provider/model`, `provider/*`, a bare model id or a combo id. */
  @Optional(list(0, 1000, text(300))) models?: string[];
}

/** YAML and `date` also write a time with a space for the T, and an offset without its colon. */
function asRfc3339(time: unknown): unknown {
  return typeof time === 'string' ? time.replace(/^(\S{10}) /, '$1T').replace(/ ?([+-]\d\d):?(\d\d)$/, '$1:$2') : time;
}

export class KeyTerms extends Grants {
  @Transform(({ value }) => asRfc3339(value)) @Optional(timestamp) expiresAt?: string;
}

export class KeySettings extends KeyTerms {
  @Required(identifier) id!: string;
  @Required(credential) secret!: string;
}

/** Tokens whose `claim` is or holds `value` get these grants, over the issuer's own. */
export class ClaimRuleSettings extends Grants {
  @Required(text(200)) claim!: string;
  @Required(text(1000)) value!: string;
}

/** Whoever can change the keys in transit can sign in as anyone. */
export const trustedUrl: Rule = {
  test: (value) =>
    httpUrl.test(value) && /^https:|^http:\/\/(localhost|127\.0\.0\.1|\[::1\])(:\d+)?(\/|$)/i.test(value as string),
  expected: 'an https:// URL, or an http:// one on loopback',
};

export class IssuerSettings extends Grants {
  @Required(identifier) id!: string;
  /** Exactly as in the tokens' `iss`. */
  @Required(trustedUrl) issuer!: string;
  @Required(text(1000)) audience!: string;
  /** Default: the one that the issuer's discovery document names. */
  @Optional(trustedUrl) jwksUrl?: string;
  @Optional(text(200)) callerClaim = 'sub';
  /** The first that matches applies. */
  @Sections(ClaimRuleSettings) rules: ClaimRuleSettings[] = [];
  /** Refuses a token that no rule matches. */
  @Unquoted() @Optional(flag) requireRule = false;
}

/** Past these, the server refuses new work with 503. */
export class LoadSettings {
  @Unquoted() @Optional(integer(1)) maxRunningTasks = 20_000;
  @Unquoted() @Optional(integer(1)) maxStreams = 50_000;
}

/** Browsers send an origin in lower case, with no default port and no slash, and it is compared as text. */
function asBrowsersSend(origin: unknown): unknown {
  const url = typeof origin === 'string' ? URL.parse(origin) : null;
  return url && url.href === `${url.origin}/` ? url.origin : origin;
}

export class CorsSettings {
  @Transform(({ value }: { value: unknown }) => (Array.isArray(value) ? value.map(asBrowsersSend) : value))
  @Optional(
    list(
      0,
      1000,
      matching(/^https?:\/\/[^/\s*]+$|^\*$/, 'an origin such as https://app.example.com, with no path, or *'),
    ),
  )
  origins: string[] = [];
}

/** Paths of PEM files. */
export class TlsSettings {
  @Required(text(4096)) cert!: string;
  @Required(text(4096)) key!: string;
}
