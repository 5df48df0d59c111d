import type { Combo, Paged, Provider } from '../api/types.js';
import { useQuery } from '../api/use-query.js';
import type { FieldProps } from '../components/field.js';

const MEANINGS = {
  model: 'Leave it empty to have one chosen.',
  combo: 'A named set of models.',
  budget: 'In USD. 0 allows only free models.',
  max_tokens: 'The longest answer.',
  temperature: 'From 0 to 2.',
  role: 'The kind of work, such as coding.',
};

type Help = Partial<Record<string, Pick<FieldProps, 'hint' | 'suggestions'>>>;

/** A schema gives only an option's bounds. A skill that takes all of the router's options gets their meanings too. */
export function useRouterHelp(options: string[]): Help {
  const routed = Object.keys(MEANINGS).every((name) => options.includes(name));
  const providers = useQuery<Paged<'providers', Provider>>(routed ? 'api/admin/providers?limit=500' : undefined);
  const combos = useQuery<Paged<'combos', Combo>>(routed ? 'api/admin/combos?limit=500' : undefined);
  if (!routed) return {};
  const suggestions: Partial<Record<string, string[]>> = {
    model: ['auto', ...(providers.data?.providers.flatMap(({ targets }) => targets) ?? [])],
    combo: combos.data?.combos.map(({ id }) => id) ?? [],
  };
  return Object.fromEntries(
    Object.entries(MEANINGS).map(([name, hint]) => [name, { hint, suggestions: suggestions[name] }]),
  );
}
