import { oneOf, Optional } from '../common/validation.js';
import { ProviderRegistry } from '../providers/provider-registry.js';
import type { Provider } from '../providers/provider.js';
import type { Target } from '../providers/target.js';
import { NO_PROVIDER } from '../routing/refusals.js';
import type { SkillOutcome } from '../skills/outcome.js';
import { Skill } from '../skills/skill.decorator.js';
import type { SkillContext, SkillHandler, SkillRequest } from '../skills/skill.js';
import { blocks, counted, plain, table } from '../status/markdown.js';
import { type Health, usableTargets } from '../status/provider-health.js';
import {
  CAPABILITIES,
  type Capability,
  profileOf,
  type ProviderProfile,
  supports,
} from '../status/provider-profile.js';
import { Question } from './question.js';
import { inWords, report } from './report.js';

/** Callers may ask for more than this server routes. The first match wins. */
const KEYWORDS = {
  images: ['image', 'images', 'vision'],
  video: ['video', 'videos'],
  audio: ['audio', 'transcription', 'speech'],
  embeddings: ['embed', 'embedding', 'embeddings'],
  rerank: ['rerank', 'reranking'],
  search: ['search', 'web'],
  local: ['local', 'locally', 'self hosted'],
};

const HEALTH_ORDER: Health[] = ['healthy', 'unknown', 'recovering', 'down'];
const TOP_CANDIDATES = 10;

class DiscoveryOptions {
  @Optional(oneOf(['chat', 'vision', ...Object.keys(KEYWORDS)])) capability?: string;
}

interface Candidate extends ProviderProfile {
  configured: true;
  /** Whether it has the capability; null if nothing says either way. */
  supported: true | null;
  /** A model that is known to have the capability can take a call now. */
  usable: boolean;
}

@Skill({
  id: 'provider-discovery',
  name: 'Provider Discovery',
  description: 'Lists the providers with their capabilities, free tiers, credentials and health, and recommends one.',
  tags: ['providers', 'discovery'],
  examples: ['What providers are available?', 'Which providers take images?', 'Is there a local provider?'],
  options: DiscoveryOptions,
  restartable: true,
})
export class ProviderDiscoverySkill implements SkillHandler<DiscoveryOptions> {
  constructor(private readonly registry: ProviderRegistry) {}

  async run({ text, options }: SkillRequest<DiscoveryOptions>, task: SkillContext): Promise<SkillOutcome> {
    await this.registry.ready();
    const { providers } = this.registry;
    const capability = options.capability ?? new Question(text).choose(KEYWORDS) ?? 'chat';
    const routed = CAPABILITIES.find((known) => known === (capability === 'vision' ? 'images' : capability));
    const candidates = routed ? candidatesFor(routed, providers, Date.now()) : [];
    const recommendedProvider = candidates.find(({ usable }) => usable)?.id ?? null;
    const body = routed
      ? describe(routed, candidates, recommendedProvider)
      : `This server routes chat, with text and images as input. It has no provider for ${capability}.`;
    return report(task, blocks(`# Providers for ${capability}`, providers.length > 0 ? body : NO_PROVIDER.message), {
      capability,
      totalCandidates: candidates.length,
      configuredCandidates: candidates.length,
      recommendedProvider,
      candidates: candidates.slice(0, TOP_CANDIDATES),
      furtherCandidates: candidates.slice(TOP_CANDIDATES),
    });
  }
}

/** Best first. A tie goes to the provider that is configured first. */
function candidatesFor(capability: Capability, providers: readonly Provider[], now: number): Candidate[] {
  const has = (target: Target) => supports(target, capability);
  return providers
    .flatMap((provider): Candidate[] => {
      const answers = [...provider.targets.values()].map(has);
      // Every provider is listed for chat, so that one without models is seen to be down.
      if (capability !== 'chat' && answers.every((answer) => answer === false)) return [];
      const supported = answers.includes(true) || null;
      const usable = usableTargets(provider, now).some(has);
      return [{ ...profileOf(provider, now), configured: true, supported, usable }];
    })
    .sort(
      (a, b) => Number(b.usable) - Number(a.usable) || HEALTH_ORDER.indexOf(a.health) - HEALTH_ORDER.indexOf(b.health),
    );
}

function describe(capability: Capability, candidates: Candidate[], recommended: string | null): string {
  const advice =
    recommended === null ? 'None is known to be usable for this now' : `Recommended: ${plain(recommended)}`;
  const undeclared = capability === 'images' ? candidates.filter(({ supported }) => !supported) : [];
  return blocks(
    `${counted(candidates.length, 'candidate')}. ${advice}.`,
    table(candidates, {
      Provider: ({ id }) => id,
      API: ({ kind }) => kind,
      Capabilities: ({ capabilities }) => capabilities.join(', ') || null,
      Models: ({ modelCount }) => modelCount,
      'Free tier': ({ freeTier }) => (freeTier ? 'yes' : 'none known'),
      Credentials: ({ credentials: { keys } }) =>
        keys.map(({ number, state }) => `API key ${number}: ${inWords(state)}`).join(', ') || 'none',
      Health: ({ health }) => health,
    }),
    capability === 'images' && 'The capability is image input; this server generates no images.',
    undeclared.length > 0 &&
      `Image input is unknown, because no model declares it in \`inputs\`, at: ${plain(undeclared.map(({ id }) => id).join(', '))}.`,
  );
}
