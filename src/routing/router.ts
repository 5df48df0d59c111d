import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import type { Caller } from '../auth/caller.js';
import { dayOf } from '../common/calendar.js';
import { excerpt, RequestError } from '../common/errors.js';
import { Config } from '../config/config.js';
import { ProviderRegistry } from '../providers/provider-registry.js';
import type { SkillContext } from '../skills/skill.js';
import { TaskAccount } from '../spend/account.js';
import { Budgets } from '../spend/budgets.js';
import { Ledger } from '../spend/ledger.js';
import { TaskAccounts } from '../spend/task-accounts.js';
import { Allowance } from './allowance.js';
import { allowedOn } from './allowed-targets.js';
import { AttemptObserver } from './attempt-observer.js';
import { DecisionStore } from './decisions/decision-store.js';
import type { RouteOptions } from './route-options.js';
import { RouteReport } from './route-report.js';
import { RoutedCall, type RouteRequest, type RouteResult } from './routed-call.js';
import type { Route } from './route.js';
import { Routes } from './routes.js';
import { withMemory } from './tokens/memory.js';
import { PromptSize } from './tokens/prompt-size.js';
import { refineSize } from './tokens/refine-size.js';
import { TokenCounter } from './tokens/token-counter.js';

/** Where a run keeps its report. A `WeakMap` would do, but makes each one outlive the young generation. */
const REPORT = Symbol('route report');

/** How a skill asks an LLM. The router keeps the budgets, and reports the route and the cost on the task. */
@Injectable()
export class Router implements OnApplicationBootstrap {
  constructor(
    private readonly routes: Routes,
    private readonly providers: ProviderRegistry,
    private readonly counter: TokenCounter,
    private readonly budgets: Budgets,
    private readonly ledger: Ledger,
    private readonly accounts: TaskAccounts,
    private readonly decisions: DecisionStore,
    private readonly config: Config,
    private readonly observer: AttemptObserver,
  ) {}

  /** A restart must not hand out a provider's daily limits a second time. */
  async onApplicationBootstrap(): Promise<void> {
    const now = Date.now();
    for (const { provider, requests, inputTokens, outputTokens } of await this.ledger.totals(
      ['provider'],
      dayOf(now),
    )) {
      this.providers.entries.get(provider)?.provider.quota.count(requests, inputTokens + outputTokens, now, true);
    }
  }

  /** For a skill's `check`: refuses a model or combo that this server is known not to have, or the caller may not use. */
  check(options: RouteOptions, caller: Caller): void {
    if (this.providers.ready()) return;
    const route = this.routeFor(options, caller);
    const allowed = allowedOn(route, caller);
    if (!allowed || route.targets.length === 0 || route.targets.some(allowed)) return;
    const field = `params.metadata.${options.combo === undefined ? 'model' : 'combo'}`;
    throw new RequestError(
      'forbidden',
      `Forbidden: this caller may use only ${excerpt(caller.models?.join(', ') || 'no model', 500)}`,
      { field },
    );
  }

  /** Rejects with a `SkillError` that says why, when no provider can or does answer. */
  async complete(task: SkillContext, request: RouteRequest): Promise<RouteResult> {
    const { options = {}, messages, memory } = request;
    const budget = lowerOf(options.budget, task.budget);
    const report = await this.reportOf(task);
    const listing = this.providers.ready();
    if (listing) await listing;
    const route = this.routeFor(options, task.caller);
    const problem =
      route.targets.length === 0
        ? route.comboId === undefined
          ? this.providers.listingProblem()
          : `no target of the combo ${route.comboId} exists`
        : undefined;
    const size =
      memory?.length && route.targets.length > 0
        ? await withMemory(messages, memory, route.targets, options.max_tokens, this.counter)
        : new PromptSize(messages);
    const refreshing = this.budgets.refresh(task.caller);
    if (refreshing) await refreshing;
    const allowance = Allowance.of(budget, report.account, this.budgets.standing(task.caller));
    const counting = refineSize(size, route.targets, allowance, this.counter);
    if (counting) await counting;

    const { budgets, decisions, observer } = this;
    const settings = this.config.routing;
    const setting = { task, request, budget, route, problem, size, report, settings, budgets, decisions, observer };
    return new Promise((resolve, reject) => new RoutedCall(setting, resolve, reject).start());
  }

  /** A model is not called unknown while a provider that may have it cannot be asked. The route is then empty. */
  private routeFor(options: RouteOptions, caller: Caller): Route {
    try {
      return this.routes.resolve(options, caller);
    } catch (error) {
      const { providers } = this.providers;
      const unsure =
        providers.length === 0 ||
        (options.combo === undefined && providers.some(({ listsModels, listed }) => listsModels && !listed));
      if (!unsure) throw error;
      return { ...this.routes.resolve({}, caller), targets: [] };
    }
  }

  private reportOf(
    task: SkillContext & { [REPORT]?: RouteReport | Promise<RouteReport> },
  ): RouteReport | Promise<RouteReport> {
    if (task[REPORT]) return task[REPORT];
    const account = this.accounts.of(task);
    return (task[REPORT] =
      account instanceof TaskAccount
        ? new RouteReport(account, task.resumed ? task.metadata : {})
        : account.then((loaded) => new RouteReport(loaded, task.metadata)));
  }
}

function lowerOf(a: number | undefined, b: number | undefined): number | undefined {
  const lower = Math.min(a ?? Infinity, b ?? Infinity);
  return lower === Infinity ? undefined : lower;
}
