import { oneOf, Optional } from '../common/validation.js';
import { ProviderRegistry } from '../providers/provider-registry.js';
import type { Provider } from '../providers/provider.js';
import type { Target } from '../providers/target.js';
import { NO_PROVIDER } from '../routing/refusals.js';
import { Routes } from '../routing/routes.js';
import type { SkillOutcome } from '../skills/outcome.js';
import { Skill } from '../skills/skill.decorator.js';
import type { SkillContext, SkillHandler, SkillRequest } from '../skills/skill.js';
import { blocks, counted, plain, section, table } from '../status/markdown.js';
import { usableTargets } from '../status/provider-health.js';
import { type ProviderQuota, quotaOf } from '../status/provider-quota.js';
import { type BudgetReport, SpendReports } from '../status/spend-reports.js';
import { ProviderOptions, providersIn } from './provider-options.js';
import { Question } from './question.js';
import { dollars, inWords, report } from './report.js';

const QUERY_TYPES = ['summary', 'ranking', 'free_suggestion'] as const;
type QueryType = (typeof QUERY_TYPES)[number];

const KEYWORDS = { ranking: ['ranking', 'rank', 'most quota', 'best'], free_suggestion: ['free', 'suggest'] };
const LOW_SHARE = 0.1;

class QuotaOptions extends ProviderOptions {
  @Optional(oneOf(QUERY_TYPES)) queryType?: QueryType;
}

@Skill({
  id: 'quota-management',
  name: 'Quota Management',
  description: 'Reports the quota left at each provider and when it resets, the free options, and your own budget.',
  tags: ['quota', 'providers', 'budget'],
  examples: [
    'Check quota for anthropic',
    'Which provider has the most quota left?',
    'Suggest a free option',
    'How much of my budget is left?',
  ],
  options: QuotaOptions,
  restartable: true,
})
export class QuotaManagementSkill implements SkillHandler<QuotaOptions> {
  constructor(
    private readonly registry: ProviderRegistry,
    private readonly routes: Routes,
    private readonly spend: SpendReports,
  ) {}

  check(options: QuotaOptions): void {
    providersIn(this.registry, options);
  }

  async run({ text, options }: SkillRequest<QuotaOptions>, task: SkillContext): Promise<SkillOutcome> {
    await this.registry.ready();
    const now = Date.now();
    const question = new Question(text);
    const queryType = options.queryType ?? question.choose<QueryType>(KEYWORDS) ?? 'summary';
    const providers = providersIn(this.registry, options);
    const views = {
      summary: () => summary(providers, question, now),
      ranking: () => ranking(providers, now),
      free_suggestion: () => this.freeOptions(providers, now),
    };
    const { body, ...facts } = views[queryType]();
    const budget = await this.spend.budgetOf(task.caller);
    const answer = blocks('# Quota', providers.length > 0 ? body : NO_PROVIDER.message, describeBudget(budget));
    return report(task, answer, { queryType, ...facts, budget });
  }

  private freeOptions(providers: readonly Provider[], now: number) {
    const isFree = (target: Target) => target.priceAt(now)?.free === true;
    const usable = new Set(providers.flatMap((provider) => usableTargets(provider, now)));
    const freeModels = [...usable].filter(isFree).map(({ id }) => id);
    const combos = [...this.routes.combos]
      .filter(([, { targets }]) => targets.every(isFree) && targets.some((target) => usable.has(target)))
      .map(([id]) => id);
    const freeTierProviders = providers
      .filter((provider) => provider.freeTier && usableTargets(provider, now).length > 0)
      .map(({ id }) => id);
    const list = (label: string, names: string[]) => `${label}: ${plain(names.join(', ')) || 'none'}.`;
    const body = blocks(
      list('Free models that can take a call now', freeModels),
      list('Combos of free models only', combos),
      list('Providers with a free tier, which may not be the tier of the key in use', freeTierProviders),
      freeModels.length > 0 && 'Send `budget: 0` with a prompt to allow only free models.',
    );
    return { body, freeCombos: combos.length, freeComboIds: combos, freeModels, freeTierProviders };
  }
}

function summary(providers: readonly Provider[], question: Question, now: number) {
  const named = providers.filter(({ id, preset }) => question.mentions(id) || question.mentions(preset ?? id));
  const quotas = (named.length > 0 ? named : providers).map((provider) => quotaOf(provider, now));
  const low = quotas.filter(({ remainingShare }) => remainingShare !== null && remainingShare <= LOW_SHARE);
  const body = blocks(
    named.length === 0 && quotas.length > 1 && 'The message names no configured provider, so all are shown.',
    low.length > 0 && `Running low: ${plain(low.map(({ provider }) => provider).join(', '))}.`,
    describeQuotas(quotas),
  );
  return { body, providerCount: quotas.length, warnings: low.length, quotas };
}

function ranking(providers: readonly Provider[], now: number) {
  const quotas = providers
    .map((provider) => quotaOf(provider, now))
    .sort((a, b) => Number(b.usable) - Number(a.usable) || (b.remainingShare ?? -1) - (a.remainingShare ?? -1));
  const body = blocks(
    `${counted(quotas.length, 'provider')}: most quota left first, then the unknown, then those that can take no call.`,
    describeQuotas(quotas),
  );
  return { body, providers: quotas.map(({ provider }) => provider), quotas };
}

function describeQuotas(quotas: ProviderQuota[]): string {
  const windows = quotas.flatMap(({ provider, windows }) => windows.map((window) => ({ provider, ...window })));
  return blocks(
    table(quotas, {
      Provider: ({ provider }) => provider,
      Left: ({ remainingShare }) => (remainingShare === null ? null : percent(remainingShare)),
      Resets: ({ remainingShare, resetAt }) => resetAt ?? (remainingShare === null ? null : 'unused'),
      Status: ({ usable, blocked, parkedKeys }) => {
        if (blocked) return `${inWords(blocked.reason)} until ${blocked.until}`;
        const parked = parkedKeys.map(({ key, reason, until }) => `key ${key} ${inWords(reason)} until ${until}`);
        return [usable ? 'usable' : 'no models', ...parked].join('; ');
      },
    }),
    quotas.some(({ remainingShare }) => remainingShare === null) &&
      'Quota is unknown until a provider sends rate-limit headers, or its `limits` are configured.',
    section(
      'Allowances',
      table(windows, {
        Provider: ({ provider }) => provider,
        Model: ({ model }) => model ?? 'all',
        Key: ({ key }) => key ?? 'all',
        Left: ({ remaining, unit }) => `${remaining} ${unit}`,
        Limit: ({ limit }) => limit,
        Resets: ({ resetAt }) => resetAt ?? 'unused',
        Source: ({ source }) => source,
      }),
    ),
  );
}

/** Only a full allowance reads as 100%, and only an empty one as 0%. */
function percent(share: number): string {
  return `${Number((share < 1 ? Math.min(share * 100, 99.9) : 100).toPrecision(3))}%`;
}

function describeBudget(budget: BudgetReport | null): string {
  if (!budget) return 'Your key has no budget.';
  const { remaining, limit, per, spent, held, resetAt } = budget;
  return (
    `Your key has ${dollars(remaining)} left of ${dollars(limit)} a ${per} ` +
    `(${dollars(spent)} spent, ${dollars(held)} held by running calls). It resets at ${resetAt}.`
  );
}
