import { MINUTE } from '../common/time-units.js';
import type { ModelSettings } from '../config/provider-settings.js';
import type { ListedModel } from './adapter.js';
import { lookUpModel } from './catalog.js';
import { longer, type Obstacle, standing } from './health/obstacle.js';
import { ReportedQuota } from './health/quota.js';
import { Price } from './price.js';
import { PromptOverhead } from './prompt-overhead.js';
import type { Provider, ProviderKey } from './provider.js';

/** Ollama passes these on to its hosted service. */
const CLOUD_MODEL = /[:-]cloud$/;

/** No chat model's maximum is lower. */
const LEAST_OUTPUT_LIMIT = 256;

/** One key's standing with one model. Providers set their rate limits at this grain. */
export interface KeyUse {
  key: ProviderKey;
  quota: ReportedQuota;
  cooldown?: Obstacle;
  /** Rate limits in a row. */
  strikes: number;
}

/** One model at one provider: what a call is routed to. */
export class Target {
  /** `provider/model` */
  readonly id: string;
  readonly model: string;
  contextWindow: number | undefined;
  takesImages: boolean;
  /** The catalog marks it as on its way out. */
  readonly deprecated: boolean;
  /** Its reasoning is billed but not bounded by a cap, so a call has no worst case. */
  readonly uncappedReasoning: boolean;
  /** The most that one image is billed as. This one model counts 33 times as many tokens for an image. */
  readonly imageTokens: number;
  readonly keys: KeyUse[];
  maxOutputTokens: number | undefined;
  readonly promptOverhead: PromptOverhead;
  lockout: Obstacle | undefined;
  inFlight = 0;
  calls = 0;
  /** Moving averages over successful calls. */
  latency: number | undefined;
  typicalOutput = 256;

  private price: Price | undefined;
  private priceValidUntil = Infinity;

  constructor(
    readonly provider: Provider,
    readonly settings: ModelSettings,
  ) {
    this.id = `${provider.id}/${settings.id}`;
    this.model = settings.id;
    const { textOnlyModels, uncappedReasoning, promptOverhead = 16, selfHosted } = provider.traits;
    // The catalog's figures are for the maker's own service.
    const listed = selfHosted ? undefined : lookUpModel(provider.catalogId, settings.id, Date.now());
    const free = provider.selfHosted && !CLOUD_MODEL.test(settings.id);
    if (settings.price) this.price = Price.fromSettings(settings.price);
    else this.price = free ? new Price({ input: 0, output: 0 }) : listed?.price;
    if (!settings.price && listed?.varies) this.priceValidUntil = 0;
    this.contextWindow = settings.contextWindow ?? listed?.contextWindow;
    this.maxOutputTokens = settings.maxOutputTokens;
    this.takesImages = settings.inputs?.includes('image') ?? !textOnlyModels?.test(settings.id);
    this.deprecated = listed?.deprecated ?? false;
    this.uncappedReasoning = uncappedReasoning?.test(settings.id) ?? false;
    this.promptOverhead = new PromptOverhead(promptOverhead);
    this.imageTokens = settings.id.includes('gpt-4o-mini') ? 50_000 : 6000;
    this.keys = provider.keys.map((key) => ({ key, quota: new ReportedQuota(), strikes: 0 }));
  }

  /** The provider's own list outranks the catalog, but not a maximum that a refusal has named. */
  learn({ contextWindow, maxOutputTokens, takesImages }: ListedModel): void {
    this.contextWindow = contextWindow ?? this.contextWindow;
    this.maxOutputTokens ??= maxOutputTokens;
    this.takesImages = takesImages ?? this.takesImages;
  }

  /** A refusal named this maximum, and a call that kept to it was answered. */
  learnOutputLimit(limit: number): void {
    if (limit >= LEAST_OUTPUT_LIMIT) this.maxOutputTokens = limit;
  }

  /** Undefined if it is not known, which never means free. */
  priceAt(now: number): Price | undefined {
    if (now >= this.priceValidUntil) {
      this.price = lookUpModel(this.provider.catalogId, this.model, now)?.price;
      // Listed prices change on the minute.
      this.priceValidUntil = now - (now % MINUTE) + MINUTE;
    }
    return this.price;
  }

  /** What stands in the way of a call with this many input tokens, if anything does. */
  obstacle(tokens: number, now: number): Obstacle | undefined {
    const { breaker, quota } = this.provider;
    const shared = longer(longer(breaker.obstacle(now), quota.obstacle(tokens, now)), standing(this.lockout, now));
    let soonest: Obstacle | undefined;
    for (const use of this.keys) {
      const obstacle = keyObstacle(use, tokens, now);
      if (!obstacle) return shared;
      if (!soonest || obstacle.until < soonest.until) soonest = obstacle;
    }
    return longer(shared, soonest);
  }

  /** Keys take turns, unless each is to be drained `inOrder`. Those that have `refused` the request come last. */
  usableKey(tokens: number, now: number, inOrder: boolean, refused?: ReadonlySet<KeyUse>): KeyUse | undefined {
    let usable = this.keys.filter((use) => !keyObstacle(use, tokens, now));
    if (refused && usable.some((use) => !refused.has(use))) usable = usable.filter((use) => !refused.has(use));
    return usable[inOrder ? 0 : this.calls % usable.length];
  }

  /** The share of quota left on its best key, from 0 to 1. With nothing known, it is 1. */
  quotaShare(now: number): number {
    let best = 0;
    for (const use of this.keys) if (!keyObstacle(use, 1, now)) best = Math.max(best, use.quota.share(now));
    return Math.min(best, this.provider.quota.share(now));
  }
}

export function keyObstacle({ key, quota, cooldown }: KeyUse, tokens: number, now: number): Obstacle | undefined {
  return longer(longer(standing(key.parked, now), standing(cooldown, now)), quota.obstacle(tokens, now));
}
