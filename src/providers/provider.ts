import { type Preset, PRESETS } from '../config/presets.js';
import { type ProviderSettings, toModelSettings } from '../config/provider-settings.js';
import type { BreakerSettings } from '../config/routing-settings.js';
import type { ListedModel } from './adapter.js';
import { catalogIdOf } from './catalog.js';
import { Breaker } from './health/breaker.js';
import { Latencies } from './health/latencies.js';
import type { Obstacle } from './health/obstacle.js';
import { ConfiguredQuota } from './health/quota.js';
import { chooseModel, isChatModel } from './model-choice.js';
import type { ProviderClient } from './provider-client.js';
import { RecentMap } from './recent-map.js';
import { Target } from './target.js';

const MAX_MODELS = 2000;
const MODEL_ID = /^[^\p{C}]{1,200}$/u;

/** What a list adds to the name by which a model is usually called: Ollama's default tag, Anthropic's date. */
const ALIAS_SUFFIX = /(:latest|-\d{8})$/;

export interface ProviderKey {
  /** Its place in `apiKeys`, from 1, by which reports name it. */
  number: number;
  /** Undefined for a provider that needs none. */
  secret: string | undefined;
  /** Set when the provider refuses the key itself, whatever the model. */
  parked?: Obstacle;
  /** A call with it has succeeded. */
  verified: boolean;
}

export interface KeyTrial {
  number: number;
  ok: boolean;
  latencyMs: number;
  models?: number;
  error?: string;
}

/** A configured provider and all that this server has learned about it. */
export class Provider {
  readonly id: string;
  readonly kind: ProviderSettings['kind'];
  readonly preset: string | undefined;
  /** It is called without any credential. */
  readonly keyless: boolean;
  readonly traits: Partial<Preset>;
  /** It runs on the operator's own machines. */
  readonly selfHosted: boolean;
  /** The file names no models, so they come from its API. */
  readonly listsModels: boolean;
  readonly catalogId: string | undefined;
  readonly keys: ProviderKey[];
  readonly breaker: Breaker;
  readonly quota: ConfiguredQuota;
  readonly latencies = new Latencies();
  /** Its configured models or its listed chat models, by id. */
  readonly targets = new Map<string, Target>();
  /** Replaced, never changed. */
  autoTargets: readonly Target[];
  /** By id and by alias, once its API has listed them. */
  listed: ReadonlyMap<string, ListedModel> | undefined;
  /** It takes no new call. Those under way finish. */
  disabled = false;
  /** Since the server started. */
  calls = 0;
  failedCalls = 0;
  /** What this node has counted against `quota`. */
  readonly used = { requests: 0, tokens: 0 };
  /** The targets whose health may have changed since the other nodes were last told. */
  readonly touched = new Set<Target>();

  /** Targets that were asked for by a name that `targets` lacks. */
  private readonly onDemand = new RecentMap<string, Target>(MAX_MODELS);

  constructor(
    readonly settings: ProviderSettings,
    readonly client: ProviderClient,
    breaker: BreakerSettings,
  ) {
    this.id = settings.id;
    this.kind = settings.kind;
    this.preset = settings.preset;
    const { username, password, hostname } = new URL(settings.baseUrl);
    const hasLogin = Object.keys(settings.headers ?? {}).some((name) => /auth|key|token|secret/i.test(name));
    this.keyless = settings.apiKeys.length === 0 && !username && !password && !hasLogin;
    this.traits = PRESETS.get(settings.preset ?? '') ?? {};
    this.selfHosted = this.traits.selfHosted === true && !/(^|\.)ollama\.com$/.test(hostname);
    this.listsModels = settings.models.length === 0;
    this.catalogId = catalogIdOf(settings.baseUrl, this.traits.catalogId ?? settings.id);
    const secrets = settings.apiKeys.length > 0 ? settings.apiKeys : [undefined];
    this.keys = secrets.map((secret, index) => ({ number: index + 1, secret, verified: false }));
    this.breaker = new Breaker(breaker);
    this.quota = new ConfiguredQuota(settings.limits);
    for (const model of settings.models) this.targets.set(model.id, new Target(this, model));
    this.autoTargets = [...this.targets.values()];
  }

  /** Some of its models cost nothing, or the file says that it has a free allowance. */
  get freeTier(): boolean {
    const now = Date.now();
    return this.settings.freeTier || [...this.targets.values()].some((target) => target.priceAt(now)?.free);
  }

  /** Asks for the list of models with each key, which costs nothing. */
  tryKeys(): Promise<KeyTrial[]> {
    return Promise.all(
      this.keys.map(async ({ number, secret }) => {
        const startedAt = performance.now();
        const result = await this.client.listModels(secret);
        const latencyMs = Math.round(performance.now() - startedAt);
        return Array.isArray(result)
          ? { number, ok: true, latencyMs, models: result.length }
          : { number, ok: false, latencyMs, error: result.message };
      }),
    );
  }

  count(requests: number, tokens: number, now: number): void {
    this.quota.count(requests, tokens, now);
    this.used.requests += requests;
    this.used.tokens += tokens;
  }

  touch(target: Target): void {
    if (this.touched.size < MAX_MODELS) this.touched.add(target);
  }

  /** Forgets every failure. What is known of its quota stays. */
  reset(): void {
    this.breaker.reset();
    for (const key of this.keys) key.parked = undefined;
    for (const target of [...this.targets.values(), ...this.onDemand.values()]) {
      this.touch(target);
      target.lockout = undefined;
      for (const use of target.keys) Object.assign(use, { cooldown: undefined, strikes: 0 });
    }
  }

  /** Pauses and quotas end at a time of day, so they would otherwise last longer by as much as the clock went back. */
  followClockBack(by: number): void {
    this.reset();
    this.quota.resetSooner(by);
    for (const target of [...this.targets.values(), ...this.onDemand.values()])
      for (const { quota } of target.keys) quota.resetSooner(by);
  }

  /** A model that it is known to have. */
  offer(model: string): Target | undefined {
    return this.targets.get(model) ?? (this.listed?.has(model) ? this.demand(model) : undefined);
  }

  /** As `offer`, but until its models have been listed, any name is taken on trust. */
  named(model: string): Target | undefined {
    return this.listsModels && !this.listed && MODEL_ID.test(model) ? this.demand(model) : this.offer(model);
  }

  /** Takes in a fresh list. A model keeps its target, and so its health and its place in combos. */
  adopt(list: readonly ListedModel[]): void {
    const models = list.filter(({ id }) => MODEL_ID.test(id)).slice(0, MAX_MODELS);
    const aliases = models.map((model) => [model.id.replace(ALIAS_SUFFIX, ''), model] as const);
    this.listed = new Map([...aliases, ...models.map((model) => [model.id, model] as const)]);
    const earlier = new Map([...this.onDemand, ...this.targets]);
    this.targets.clear();
    for (const { id } of models.filter(isChatModel)) this.targets.set(id, earlier.get(id) ?? this.newTarget(id));
    for (const [id, target] of earlier) {
      const model = this.listed.get(id);
      if (model) target.learn(model);
    }

    const now = Date.now();
    const current = models.filter(({ id }) => !this.targets.get(id)?.deprecated);
    const chosen = chooseModel(current, (id) => this.targets.get(id)?.priceAt(now) !== undefined, this.selfHosted);
    const target = this.targets.get(chosen ?? '');
    this.autoTargets = target ? [target] : [];
  }

  private demand(model: string): Target {
    const target = this.onDemand.get(model) ?? this.newTarget(model);
    this.onDemand.set(model, target);
    return target;
  }

  private newTarget(model: string): Target {
    const target = new Target(this, toModelSettings(model));
    const listed = this.listed?.get(model);
    if (listed) target.learn(listed);
    return target;
  }
}
