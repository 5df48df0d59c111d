import { plainToInstance, Transform } from 'class-transformer';
import { ValidateNested } from 'class-validator';
import { isJsonObject } from '../common/json.js';
import {
  flag,
  httpUrl,
  integer,
  list,
  number,
  object,
  oneOf,
  Optional,
  Required,
  type Rule,
  text,
} from '../common/validation.js';
import { credential, identifier, Section, Sections, Unquoted } from './fields.js';
import { MAX_TOKENS_FIELDS, type MaxTokensField, PRESETS, PROVIDER_KINDS, type ProviderKind } from './presets.js';

/** USD per million tokens. */
class RateSettings {
  @Unquoted() @Required(number(0, 1e6)) input!: number;
  @Unquoted() @Optional(number(0, 1e6)) cachedInput?: number;
  @Unquoted() @Optional(number(0, 1e6)) cacheWrite?: number;
  @Unquoted() @Required(number(0, 1e6)) output!: number;
}

export class PriceTierSettings extends RateSettings {
  /** These rates apply to the whole of a call with more input tokens than this. */
  @Unquoted() @Required(integer(1)) above!: number;
}

export class PriceSettings extends RateSettings {
  @Sections(PriceTierSettings) tiers: PriceTierSettings[] = [];
}

export class ModelSettings {
  @Required(text(200)) id!: string;
  @Section(PriceSettings) price?: PriceSettings;
  @Unquoted() @Optional(integer(1)) contextWindow?: number;
  @Unquoted() @Optional(integer(1)) maxOutputTokens?: number;
  @Unquoted() @Optional(flag) streaming = true;
  /** Unset, the model is offered images as well as text. */
  @Optional(list(1, 2, oneOf(['text', 'image']))) inputs?: ('text' | 'image')[];
  /** The values of the `role` option that this model is good for. */
  @Optional(list(0, 100, text(100))) tags: string[] = [];
}

/** What the provider allows this server, over all keys and models. Days are UTC. */
export class LimitSettings {
  @Unquoted() @Optional(integer(1)) requestsPerMinute?: number;
  @Unquoted() @Optional(integer(1)) requestsPerDay?: number;
  @Unquoted() @Optional(integer(1)) tokensPerMinute?: number;
  @Unquoted() @Optional(integer(1)) tokensPerDay?: number;
}

export const headerMap: Rule = {
  test: (value) =>
    isJsonObject(value) &&
    Object.entries(value).every(
      ([name, item]) => /^[\w-]+$/.test(name) && typeof item === 'string' && /^[\x20-\x7e]{1,8192}$/.test(item),
    ),
  expected: 'a map of header names to one line of ASCII text each (put a number in quotes)',
};

/** A model may be given as its id alone. */
export function toModelSettings(model: unknown): ModelSettings {
  return plainToInstance(ModelSettings, isJsonObject(model) ? model : { id: model }, { exposeUnsetFields: false });
}

export class ProviderSettings {
  @Required(identifier) id!: string;
  /** Default: the preset of the same id, or else of the same `baseUrl`. */
  @Optional(oneOf([...PRESETS.keys()])) preset?: string;
  @Optional(oneOf(PROVIDER_KINDS)) kind: ProviderKind = 'openai';
  /** Its query is kept. Its user and password become Basic authentication, unless a key takes that header. */
  @Required(httpUrl) baseUrl!: string;
  @Optional(list(0, 1000, credential)) apiKeys: string[] = [];
  /** Sent with every call, in place of any header of the same name. */
  @Optional(headerMap) headers?: Record<string, string>;
  @Optional(oneOf(MAX_TOKENS_FIELDS)) maxTokensField?: MaxTokensField;

  /** With none, the provider is asked for its list. */
  @Transform(({ value }: { value: unknown }) => (Array.isArray(value) ? value.map(toModelSettings) : value))
  @Optional({ ...list(0, 10_000, object), expected: 'a list of models, each an id or {id, price, …}' })
  @ValidateNested({ each: true })
  models: ModelSettings[] = [];

  /** Says that the account has a free allowance, which no price shows. */
  @Unquoted() @Optional(flag) freeTier = false;
  @Section(LimitSettings) limits = new LimitSettings();
}
