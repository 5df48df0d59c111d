import { Injectable } from '@nestjs/common';
import { Cluster, type InTurn } from '../cluster/cluster.js';
import { sortKeys } from '../common/json.js';
import { Config } from '../config/config.js';
import { ProviderSettings } from '../config/provider-settings.js';
import { ComboSettings } from '../config/routing-settings.js';
import { ProviderRegistry } from '../providers/provider-registry.js';
import { type Entry, RoutingEntries } from '../providers/routing-entries.js';
import { Routes } from './routes.js';

interface Holder<Settings> {
  entries: ReadonlyMap<string, Entry<Settings>>;
  put(entry: Entry<Settings>): void;
  remove(id: string): void;
}

/** Keeps providers and combos the same on every node. */
@Injectable()
export class RoutingChanges {
  readonly run: InTurn;

  constructor(
    cluster: Cluster,
    private readonly stored: RoutingEntries,
    private readonly providers: ProviderRegistry,
    private readonly routes: Routes,
    private readonly config: Config,
  ) {
    this.run = cluster.share('routing', () => this.reread());
  }

  private async reread(): Promise<void> {
    const { stored, config } = this;
    await stored.load();
    if (align(this.providers, stored.asLoaded('provider', ProviderSettings, config.providers))) this.routes.rebuild();
    align(this.routes, stored.asLoaded('combo', ComboSettings, config.combos));
  }
}

/** Says whether anything changed. An entry whose settings are the same keeps them, and so its health. */
function align<Settings extends { id: string }>(holder: Holder<Settings>, wanted: Entry<Settings>[]): boolean {
  const gone = [...holder.entries.keys()].filter((id) => !wanted.some(({ settings }) => settings.id === id));
  const changed = wanted.flatMap((entry) => {
    const held = holder.entries.get(entry.settings.id);
    if (!held || JSON.stringify(held.settings, sortKeys) !== JSON.stringify(entry.settings, sortKeys)) return [entry];
    return held.disabled === entry.disabled ? [] : [{ ...entry, settings: held.settings }];
  });
  for (const id of gone) holder.remove(id);
  for (const entry of changed) holder.put(entry);
  return gone.length + changed.length > 0;
}
