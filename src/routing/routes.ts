import { Injectable } from '@nestjs/common';
import type { Caller } from '../auth/caller.js';
import { excerpt, invalidParams, StartupError } from '../common/errors.js';
import { Config } from '../config/config.js';
import { ComboSettings } from '../config/routing-settings.js';
import { ProviderRegistry } from '../providers/provider-registry.js';
import { type Entry, RoutingEntries } from '../providers/routing-entries.js';
import type { Target } from '../providers/target.js';
import { allowedOn } from './allowed-targets.js';
import type { RouteOptions } from './route-options.js';
import type { Route } from './route.js';

const NAMES_IN_AN_ERROR = 10;

/** Finds the route that a caller's `model` and `combo` name. */
@Injectable()
export class Routes {
  /** Disabled ones too. */
  readonly entries = new Map<string, Entry<ComboSettings>>();
  /** The enabled ones. */
  readonly combos = new Map<string, Route>();

  constructor(
    private readonly providers: ProviderRegistry,
    private readonly config: Config,
    stored: RoutingEntries,
  ) {
    config.combos.forEach((combo, index) => this.assertKnown(combo, `combos[${index}]`));
    for (const entry of stored.asLoaded('combo', ComboSettings, config.combos)) this.put(entry);
  }

  put(entry: Entry<ComboSettings>): void {
    const { settings, disabled } = entry;
    this.entries.set(settings.id, entry);
    if (disabled) this.combos.delete(settings.id);
    else this.combos.set(settings.id, this.toRoute(settings));
  }

  remove(id: string): void {
    this.entries.delete(id);
    this.combos.delete(id);
  }

  /** After a provider has changed. */
  rebuild(): void {
    for (const entry of this.entries.values()) this.put(entry);
  }

  /** A model that is named together with a combo narrows the combo to that model. */
  resolve({ model = 'auto', combo }: RouteOptions, caller: Caller): Route {
    if (combo !== undefined) {
      const route = this.combos.get(combo);
      if (!route) throw unknown('combo', combo, this.combosFor(caller));
      if (model === 'auto' || model === combo) return route;
      const targets = route.targets.filter((target) => target.id === model || target.model === model);
      if (targets.length === 0) throw unknown('model', model, allowedIds(route, caller));
      return { comboId: combo, strategy: 'priority', preset: route.preset, targets };
    }
    if (model === 'auto') return this.autoRouteFor(caller);
    const route = this.combos.get(model);
    if (route) return route;
    const target = this.providers.target(model);
    const targets = target ? [target] : this.providers.offering(model);
    if (targets.length > 0) return this.scored(targets);
    throw unknown('model', model, [
      'auto',
      ...this.combosFor(caller),
      ...allowedIds(this.autoRouteFor(caller), caller),
    ]);
  }

  private autoRouteFor({ models }: Caller): Route {
    return this.scored(models ? this.autoTargetsOf(models) : this.providers.autoTargets);
  }

  private combosFor(caller: Caller): string[] {
    return [...this.combos].filter(([, route]) => allowedIds(route, caller).length > 0).map(([id]) => id);
  }

  /** A caller's own list may name models that `auto` would not otherwise choose. */
  private autoTargetsOf(models: string[]): Target[] {
    const named = models.flatMap((name) =>
      name.endsWith('/*') ? [] : (this.providers.target(name) ?? this.providers.offering(name)),
    );
    return [...new Set([...this.providers.autoTargets, ...named])];
  }

  private scored(targets: readonly Target[]): Route {
    return { strategy: 'auto', preset: this.config.routing.weights, targets };
  }

  /** Leaves out a target that its provider no longer has. */
  private toRoute({ id, strategy, weights, targets }: ComboSettings): Route {
    const found = targets.flatMap(({ target: name, weight }) => {
      const target = this.providers.target(name);
      return target ? [{ target, weight }] : [];
    });
    return {
      comboId: id,
      strategy,
      preset: weights ?? this.config.routing.weights,
      weights: found.map(({ weight }) => weight),
      targets: found.map(({ target }) => target),
    };
  }

  private assertKnown({ targets }: ComboSettings, path: string): void {
    for (const [index, { target }] of targets.entries()) {
      if (this.providers.target(target)) continue;
      const known = someOf(this.providers.autoTargets.map(idOf));
      throw new StartupError(
        `${path}.targets[${index}] is "${target}", but must be a configured provider/model (${known})`,
      );
    }
  }
}

function idOf({ id }: Target): string {
  return id;
}

function allowedIds(route: Route, caller: Caller): string[] {
  return route.targets.filter(allowedOn(route, caller) ?? (() => true)).map(idOf);
}

function someOf(names: string[]): string {
  if (names.length === 0) return 'there are none';
  return names.slice(0, NAMES_IN_AN_ERROR).join(', ') + (names.length > NAMES_IN_AN_ERROR ? ', …' : '');
}

function unknown(option: string, given: string, known: string[]): Error {
  return invalidParams(
    `params.metadata.${option}`,
    `is "${excerpt(given)}", which is not one of this server's (${someOf(known)})`,
  );
}
