import { Injectable } from '@nestjs/common';
import { Authenticator } from '../auth/authenticator.js';
import { type Caller, mayUseSkill } from '../auth/caller.js';
import { discoveryUrlOf } from '../auth/issuer.js';
import { RequestError } from '../common/errors.js';
import { Config } from '../config/config.js';
import { ProviderRegistry } from '../providers/provider-registry.js';
import type { Provider } from '../providers/provider.js';
import { allowedOn } from '../routing/allowed-targets.js';
import { Routes } from '../routing/routes.js';
import { SkillRegistry } from '../skills/skill-registry.js';
import { counted } from '../status/markdown.js';
import { CardSigner, type SignedCard } from './card-signer.js';
import { type CardFacts, cardV03, cardV1 } from './cards.js';
import { describeExtensions } from './extensions.js';
import { PublicAddress } from './public-address.js';

const PURPOSE = 'Routes LLM work to a provider within your budget, and reports what it chose and what it cost.';

const FORMATS = { '1.0': cardV1, '0.3': cardV03 };

export type CardVersion = keyof typeof FORMATS;

@Injectable()
export class AgentCardService {
  constructor(
    private readonly skills: SkillRegistry,
    private readonly registry: ProviderRegistry,
    private readonly routes: Routes,
    private readonly authenticator: Authenticator,
    private readonly address: PublicAddress,
    private readonly signer: CardSigner,
    private readonly config: Config,
  ) {}

  /** With `skillId`, the card of an agent that has only that skill. */
  card(version: CardVersion, baseUrl: string, skillId?: string): Promise<SignedCard> {
    return this.signer.sign(FORMATS[version](this.facts(baseUrl, skillId)), version, baseUrl);
  }

  /** The public card as it holds for one caller, with the models and combos that it can name. */
  async extendedCard(caller: Caller, version: CardVersion, baseUrl: string, skillId?: string): Promise<object> {
    if (this.authenticator.keyless) {
      const kind = version === '1.0' ? 'unsupported_operation' : 'extended_card_not_configured';
      throw new RequestError(kind, 'A server without keys has no extended agent card');
    }
    await this.registry.ready();
    const targets = this.registry.providers.flatMap((provider) => [...provider.targets.values()]);
    const models = targets.filter(allowedOn({}, caller) ?? Boolean).map(({ id }) => id);
    const combos = [...this.routes.combos].filter(([, route]) =>
      route.targets.some(allowedOn(route, caller) ?? Boolean),
    );
    const extensions = describeExtensions(this.config.tasks.deduplicate, {
      models,
      combos: combos.map(([id]) => id),
    });
    const facts = this.facts(baseUrl, skillId);
    const card = FORMATS[version]({
      ...facts,
      skills: facts.skills.filter(({ id }) => mayUseSkill(caller, id)),
      extensions,
    });
    return (await this.signer.sign(card, version, baseUrl)).card;
  }

  facts(baseUrl: string, skillId?: string): CardFacts {
    const common = {
      keyRequired: !this.authenticator.keyless,
      issuers: this.config.issuers.map((issuer) => ({
        name: `oidc-${issuer.id}`,
        openIdConnectUrl: discoveryUrlOf(issuer),
      })),
      extensions: describeExtensions(this.config.tasks.deduplicate),
    };
    if (skillId !== undefined) {
      const skill = this.skills.get(skillId);
      const { name, description } = skill.definition;
      // A gRPC address has no path that could name the skill.
      return {
        ...common,
        name,
        description,
        url: `${baseUrl}/skills/${skill.id}/a2a`,
        skills: [skill],
        defaultSkill: skill,
      };
    }
    return {
      ...common,
      name: 'Signalbox',
      description: `${PURPOSE} ${describeProviders(this.registry.providers)}`,
      url: `${baseUrl}/a2a`,
      grpcAddress: this.address.grpcAddressFor(baseUrl),
      skills: this.skills.all(),
      defaultSkill: this.skills.get(this.config.defaultSkill),
    };
  }
}

/** Says what is known so far: a card never waits for a provider to list its models. */
function describeProviders(providers: readonly Provider[]): string {
  const those = (label: string, flag: 'freeTier' | 'keyless') => {
    const ids = providers.filter((provider) => provider[flag]).map(({ id }) => id);
    return ids.length > 0 ? ` ${label}: ${ids.join(', ')}.` : '';
  };
  const count = `It has ${counted(providers.length, 'provider')}.`;
  return count + those('With a free tier', 'freeTier') + those('Keyless', 'keyless');
}
