import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { dayOf } from '../common/calendar.js';
import { DAY } from '../common/time-units.js';
import { Config } from '../config/config.js';
import { ProviderSettings } from '../config/provider-settings.js';
import { Secrets } from '../config/secrets.js';
import { ClockWatch } from '../telemetry/clock-watch.js';
import { Log } from '../telemetry/log.js';
import type { QuotaUnit } from './health/quota.js';
import { ModelLister } from './model-lister.js';
import { Provider } from './provider.js';
import { type Entry, RoutingEntries } from './routing-entries.js';
import type { Target } from './target.js';
import { ProviderTransport } from './transport.js';

/** How long calls wait for a first model list if some model is known already. A slower list is taken when it comes. */
const FIRST_WAIT = 3000;

export interface ProviderEntry extends Entry<ProviderSettings> {
  provider: Provider;
}

@Injectable()
export class ProviderRegistry implements OnModuleDestroy {
  /** Disabled ones too. */
  readonly entries = new Map<string, ProviderEntry>();
  /** The enabled ones. */
  providers: readonly Provider[] = [];
  /** What `auto` chooses from. */
  autoTargets: readonly Target[] = [];

  private readonly listers = new Map<string, ModelLister>();
  private readonly unstarted: ModelLister[] = [];
  private firstListing: Promise<void> | undefined;

  constructor(
    private readonly config: Config,
    private readonly transport: ProviderTransport,
    private readonly secrets: Secrets,
    private readonly log: Log,
    stored: RoutingEntries,
    clock: ClockWatch,
  ) {
    clock.setBack.subscribe((by) => this.entries.forEach(({ provider }) => provider.followClockBack(by)));
    for (const entry of stored.asLoaded('provider', ProviderSettings, config.providers)) this.put(entry);
  }

  onModuleDestroy(): void {
    for (const lister of this.listers.values()) lister.stop();
  }

  /** Adds or replaces a provider. One whose settings are the same keeps its health. */
  put(entry: Entry<ProviderSettings>): void {
    const { settings, disabled } = entry;
    const before = this.retire(settings.id);
    this.secrets.addOf(settings);
    const provider =
      before?.settings === settings
        ? before.provider
        : new Provider(settings, this.transport.connect(settings), this.config.routing.breaker);
    if (before && before.provider !== provider) carryDailyUse(before.provider, provider);
    provider.disabled = disabled;
    this.entries.set(settings.id, { ...entry, provider });
    if (provider.listsModels && !disabled) {
      const lister = new ModelLister(provider, this.log, () => this.gather());
      this.listers.set(settings.id, lister);
      this.unstarted.push(lister);
    }
    this.gather();
  }

  remove(id: string): void {
    this.retire(id);
    this.entries.delete(id);
    this.gather();
  }

  /** The target that `provider/model` names. A model's id may itself hold slashes. */
  target(name: string): Target | undefined {
    const slash = name.indexOf('/');
    return slash < 0 ? undefined : this.entries.get(name.slice(0, slash))?.provider.named(name.slice(slash + 1));
  }

  /** Every provider's offer of a model. */
  offering(model: string): Target[] {
    return this.providers.flatMap((provider) => provider.offer(model) ?? []);
  }

  /** Pending only while some provider's models have yet to be listed for the first time. The first call starts that. */
  ready(): Promise<void> | undefined {
    if (this.unstarted.length > 0) {
      const current = [...this.listers.values()];
      const listers = this.unstarted.splice(0).filter((lister) => current.includes(lister));
      const listings: Promise<unknown> = Promise.all([this.firstListing, ...listers.map((lister) => lister.run())]);
      const enough = sleep(FIRST_WAIT, undefined, { ref: false }).then(() =>
        this.autoTargets.length > 0 ? [] : listings,
      );
      const listing = Promise.race([listings, enough]).then(() => {
        if (this.firstListing === listing) this.firstListing = undefined;
      });
      this.firstListing = listing;
    }
    return this.firstListing;
  }

  /** Why some providers offer `auto` no model. Ask once `ready()` has settled. */
  listingProblem(): string | undefined {
    const disabled = [...this.entries].flatMap(([id, entry]) => (entry.disabled ? `${id}: it is disabled` : []));
    return [...[...this.listers.values()].flatMap(({ problem }) => problem ?? []), ...disabled].join('; ') || undefined;
  }

  /** A call that is failing over may still hold the provider, and must not choose it. */
  private retire(id: string): ProviderEntry | undefined {
    this.listers.get(id)?.stop();
    this.listers.delete(id);
    const entry = this.entries.get(id);
    if (entry) entry.provider.disabled = true;
    return entry;
  }

  private gather(): void {
    this.providers = [...this.entries.values()].flatMap(({ provider, disabled }) => (disabled ? [] : provider));
    this.autoTargets = this.providers.flatMap(({ autoTargets }) => autoTargets);
  }
}

/** An edit must not hand out a provider's daily limits a second time. */
function carryDailyUse(from: Provider, to: Provider): void {
  const now = Date.now();
  const daily = from.quota.readings(now).filter(({ resetAt }) => resetAt === (dayOf(now) + 1) * DAY);
  const used = (unit: QuotaUnit) => {
    const { limit = 0, remaining = 0 } = daily.findLast((reading) => reading.unit === unit) ?? {};
    return limit - remaining;
  };
  to.quota.count(used('requests'), used('tokens'), now, true);
}
