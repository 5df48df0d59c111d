import { identifier } from '../../config/fields.js';
import type { SkillDefinition } from '../../skills/skill.decorator.js';
import { counted } from '../../status/markdown.js';
import { ConductorOptions } from './options.js';
import type { Runner } from './protocol.js';

export const CONDUCTOR = 'conductor';

const MOST_SKILLS = 200;
const MOST_MODELS_NAMED = 8;

const NEEDS = 'Name the git repository in metadata.conductor.repo.url.';

/** What a skill's id asks of the fleet. */
interface Specialty {
  cli?: string;
  skill?: string;
}

/** Undefined for an id that is not the fleet's. */
export function specialtyOf(id: string): Specialty | undefined {
  const match = identifier.test(id) && /^conductor(?:-cli-(.+)|-skill-(.+))?$/.exec(id);
  return match ? { cli: match[1], skill: match[2] } : undefined;
}

export function definitionOf(id: string, runners: Runner[]): SkillDefinition {
  const { name, description, tags } = describe(specialtyOf(id) ?? {}, runners);
  return {
    id,
    name,
    description: `${description} ${NEEDS}`,
    tags: [CONDUCTOR, 'fleet', ...tags],
    options: ConductorOptions,
    inputModes: ['text/plain'],
    restartable: true,
    follower: true,
  };
}

/** `conductor`, then one for each CLI profile, then one for each declared skill. */
export function skillIdsOf(runners: Runner[]): string[] {
  const clis = runners.flatMap((runner) => runner.clis.map(({ profile }) => `${CONDUCTOR}-cli-${profile}`));
  const skills = runners.flatMap((runner) => runner.skills.map((name) => `${CONDUCTOR}-skill-${name}`));
  return [...new Set([CONDUCTOR, ...clis.sort(), ...skills.sort()])].filter(specialtyOf).slice(0, MOST_SKILLS);
}

function describe({ cli, skill }: Specialty, runners: Runner[]): { name: string; description: string; tags: string[] } {
  if (cli !== undefined) {
    const offers = runners.flatMap(({ clis }) => clis.find(({ profile }) => profile === cli) ?? []);
    const models = [...new Set(offers.flatMap((offer) => offer.models))].slice(0, MOST_MODELS_NAMED);
    const named = models.length > 0 ? ` Models: ${models.join(', ')}.` : '';
    const description = `Delegates coding work to the ${cli} CLI, on ${counted(offers.length, 'runner')}.${named}`;
    return { name: `Conductor: ${cli}`, description, tags: ['cli', cli] };
  }
  if (skill !== undefined) {
    const count = counted(runners.filter(({ skills }) => skills.includes(skill)).length, 'runner');
    const description = `Delegates coding work and asks for the skill ${skill}, declared by ${count}.`;
    return { name: `Conductor skill: ${skill}`, description, tags: ['skill'] };
  }
  return { name: 'Conductor', description: 'Delegates coding work to the Conductor fleet.', tags: [] };
}
