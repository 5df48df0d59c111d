import type { Provider } from '../provider.js';
import type { Target } from '../target.js';

/** One side of a provider's health, which any node may learn of and the others take over as it is. */
export interface Fact {
  /** JSON: a kind, a model or null, and a key's number or null. */
  subject: string;
  /** JSON, and `null` while there is nothing to say. */
  read(): string;
  adopt(json: string): void;
}

export function providerFacts({ breaker, keys }: Provider): Fact[] {
  return [
    factOf(['breaker', null, null], breaker, 'memory'),
    ...keys.map((key) => factOf(['parked', null, key.number], key, 'parked')),
  ];
}

export function targetFacts(target: Target): Fact[] {
  const { model } = target;
  return [
    factOf(['lockout', model, null], target, 'lockout'),
    ...target.keys.flatMap((use) => [
      factOf(['cooldown', model, use.key.number], use, 'cooldown'),
      factOf(['quota', model, use.key.number], use.quota, 'reported'),
    ]),
  ];
}

export function factAbout(provider: Provider, subject: string): Fact | undefined {
  const [, model] = JSON.parse(subject) as [string, string | null];
  const target = model === null ? undefined : provider.named(model);
  return (target ? targetFacts(target) : providerFacts(provider)).find((fact) => fact.subject === subject);
}

function factOf<Holder>(subject: unknown[], holder: Holder, field: keyof Holder): Fact {
  return {
    subject: JSON.stringify(subject),
    read: () => JSON.stringify(holder[field] ?? null),
    adopt: (json) => (holder[field] = (JSON.parse(json) ?? undefined) as Holder[keyof Holder]),
  };
}
