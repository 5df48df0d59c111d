import type { Caller } from '../auth/caller.js';
import { toUsd } from '../common/money.js';
import { oneOf, Optional } from '../common/validation.js';
import { Config } from '../config/config.js';
import { ProviderRegistry } from '../providers/provider-registry.js';
import { Allowance } from '../routing/allowance.js';
import { allowedOn } from '../routing/allowed-targets.js';
import { type Candidate, type Needs, screen } from '../routing/candidates.js';
import { NO_PROVIDER } from '../routing/refusals.js';
import { RouteOptions } from '../routing/route-options.js';
import { Router } from '../routing/router.js';
import { Routes } from '../routing/routes.js';
import { PromptSize } from '../routing/tokens/prompt-size.js';
import { TokenCounter } from '../routing/tokens/token-counter.js';
import type { SkillOutcome } from '../skills/outcome.js';
import { Skill } from '../skills/skill.decorator.js';
import type { SkillContext, SkillHandler, SkillRequest } from '../skills/skill.js';
import { TaskAccount } from '../spend/account.js';
import { Budgets } from '../spend/budgets.js';
import { blocks, counted, plain, section, table } from '../status/markdown.js';
import { type Range, RANGES, type SpendLine, type SpendReport, SpendReports } from '../status/spend-reports.js';
import { Question } from './question.js';
import { dollars, inWords, report } from './report.js';

const KEYWORDS = {
  '1d': ['today', '24h', '1d'],
  '7d': ['week', '7d'],
  '90d': ['quarter', '90d'],
  ytd: ['year', 'ytd'],
};

const TOP_SPENDS = 10;
const TOP_SAVINGS = 3;

/** A call's own options, so that what is estimated is the call that would be made. */
class CostOptions extends RouteOptions {
  @Optional(oneOf(RANGES)) range?: Range;
}

/** In USD, and null where the price is unknown. */
interface Estimate {
  model: string;
  outputTokens: number;
  cost: number | null;
  /** Null also when nothing caps the answer. */
  maxCost: number | null;
}

@Skill({
  id: 'cost-analysis',
  name: 'Cost Analysis',
  description: 'Estimates what a conversation would cost on each usable model, and reports your past spend.',
  tags: ['cost', 'usage'],
  examples: ['Estimate the cost for this conversation', 'How much did I spend this week?'],
  options: CostOptions,
  inputModes: ['text/plain', 'application/json', 'image/*'],
  restartable: true,
})
export class CostAnalysisSkill implements SkillHandler<CostOptions> {
  constructor(
    private readonly registry: ProviderRegistry,
    private readonly router: Router,
    private readonly routes: Routes,
    private readonly counter: TokenCounter,
    private readonly budgets: Budgets,
    private readonly spend: SpendReports,
    private readonly config: Config,
  ) {}

  check(options: CostOptions, caller: Caller): void {
    this.router.check(options, caller);
  }

  async run({ text, options }: SkillRequest<CostOptions>, task: SkillContext): Promise<SkillOutcome> {
    await this.registry.ready();
    const range = options.range ?? new Question(text).choose<Range>(KEYWORDS) ?? '30d';
    const spend = await this.spend.over(range, task.caller);
    const size = new PromptSize(task.history);
    size.text = await this.counter.count(size.texts);

    await this.budgets.refresh(task.caller);
    const configured = this.registry.providers.length > 0;
    const route = this.routes.resolve(configured ? options : {}, task.caller);
    const needs: Needs = {
      size,
      maxTokens: options.max_tokens,
      allowance: Allowance.of(options.budget, new TaskAccount(0n), this.budgets.standing(task.caller)),
      budgetedMaxTokens: this.config.routing.budgetedMaxTokens,
      outgrownWindow: 0,
      allowed: allowedOn(route, task.caller),
    };
    const [candidates, passedOver] = screen(route, new Set(), needs, Date.now());
    const estimates = candidates.map((candidate) => estimateOn(candidate, size)).sort(cheapestFirst);
    const skipped = passedOver.map(({ target, reason }) => ({ model: target.id, reason }));
    const savings = spend.models.flatMap((line) => savingOn(line, candidates) ?? []).slice(0, TOP_SAVINGS);

    const answer = blocks(
      '# Cost',
      section('This conversation', configured ? describeEstimates(size, estimates) : NO_PROVIDER.message),
      table(skipped, { 'Not usable': ({ model }) => model, Reason: ({ reason }) => inWords(reason) }),
      describeSpend(spend),
      section('Savings', blocks(...savings.map(plain))),
    );
    const { cost, pricedCost, requests, unpricedRequests, estimatedRequests } = spend.total;
    return report(task, answer, {
      range,
      from: spend.from,
      scope: spend.scope,
      totalCost: cost,
      pricedCost,
      totalRequests: requests,
      unpricedRequests,
      estimatedRequests,
      providerCosts: spend.providers.slice(0, TOP_SPENDS),
      modelCosts: spend.models.slice(0, TOP_SPENDS),
      savings,
      estimate: { inputTokens: size.likely, models: estimates, skipped },
    });
  }
}

function estimateOn({ target, price, maxTokens }: Candidate, size: PromptSize): Estimate {
  const outputTokens = Math.min(target.typicalOutput, maxTokens ?? Infinity);
  const bounded = price && (price.free || maxTokens !== undefined);
  return {
    model: target.id,
    outputTokens,
    cost: price ? price.estimate(size.likely, outputTokens) / 1e12 : null,
    maxCost: bounded ? toUsd(price.ceiling(size.mostAt(target), maxTokens ?? 0)) : null,
  };
}

function cheapestFirst(a: Estimate, b: Estimate): number {
  return (a.cost ?? Number.MAX_VALUE) - (b.cost ?? Number.MAX_VALUE);
}

/** Prices an average call, since a sum of calls would fall in a tier that none of them did. */
function savingOn({ id, cost, requests, inputTokens, outputTokens }: SpendLine, others: Candidate[]) {
  const [cheapest] = others
    .flatMap(({ target, price }) => {
      if (!price || target.id === id) return [];
      const each = price.estimate(inputTokens / requests, outputTokens / requests);
      return { model: target.id, cost: Math.round(each * requests) / 1e12 };
    })
    .sort((a, b) => a.cost - b.cost);
  if (cost === null || !cheapest || cheapest.cost >= cost) return undefined;
  return `The tokens that cost ${dollars(cost)} on ${id} would cost about ${dollars(cheapest.cost)} on ${cheapest.model}.`;
}

function describeEstimates(size: PromptSize, estimates: Estimate[]): string {
  return blocks(
    `It has about ${counted(size.likely, 'input token')}, and ${counted(estimates.length, 'model')} can take it now.`,
    table(estimates, {
      Model: ({ model }) => model,
      'Assumed output tokens': ({ outputTokens }) => outputTokens,
      Estimate: ({ cost }) => (cost === null ? null : dollars(cost)),
      'At most': ({ maxCost }) => (maxCost === null ? null : dollars(maxCost)),
    }),
  );
}

function describeSpend({ from, scope, total, providers, models }: SpendReport): string {
  const dearest = (heading: string, lines: SpendLine[]) =>
    table(lines.slice(0, TOP_SPENDS), {
      [lines.length > TOP_SPENDS ? `${heading} (the dearest ${TOP_SPENDS} of ${lines.length})` : heading]: ({ id }) =>
        id,
      Calls: ({ requests }) => requests,
      Tokens: ({ tokens }) => tokens,
      Cost: describeCost,
    });
  return blocks(
    `## ${scope === 'all' ? "All keys'" : 'Your'} spend since ${from}`,
    `${counted(total.requests, 'call')}. Cost: ${describeCost(total)}.`,
    total.estimatedRequests > 0 &&
      `Usage is estimated for ${counted(total.estimatedRequests, 'call')}, because the provider reported none.`,
    dearest('Provider', providers),
    dearest('Model', models),
  );
}

function describeCost({ pricedCost, requests, unpricedRequests }: SpendLine): string {
  if (unpricedRequests === 0) return dollars(pricedCost);
  if (unpricedRequests === requests) return 'unknown';
  return `${dollars(pricedCost)}, and ${counted(unpricedRequests, 'call')} at an unknown price`;
}
