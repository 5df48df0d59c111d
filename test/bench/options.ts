import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { CONTENDERS, type Contender } from './contenders.js';
import { DOORS } from './scenarios/doors.js';
import { FEATURES } from './scenarios/features.js';
import { HEADLINE } from './scenarios/headline.js';
import { MEMORY } from './scenarios/memory.js';
import type { Scenario } from './scenarios/scenario.js';
import { SIZES } from './scenarios/sizes.js';
import { STORES } from './scenarios/stores.js';

const SCENARIOS = [...HEADLINE, ...DOORS, ...SIZES, ...FEATURES, ...STORES, ...MEMORY];

export interface Options {
  scenarios: Scenario[];
  /** Only works whose name holds this are done. */
  work: string;
  contenders?: Contender[];
  rounds: number;
  /** For how long calls are started in each round, and in the warm-up. */
  seconds: number;
  /** The directory for Signalbox's CPU profiles. */
  profile?: string;
}

export function parseOptions(args: string[]): Options {
  const { values } = parseArgs({
    args,
    options: {
      all: { type: 'boolean' },
      only: { type: 'string' },
      work: { type: 'string', default: '' },
      contenders: { type: 'string' },
      rounds: { type: 'string', default: '3' },
      seconds: { type: 'string', default: '2' },
      profile: { type: 'string' },
    },
  });
  const named = values.only?.split(',') ?? (values.all && ['']);
  const scenarios = named ? SCENARIOS.filter(({ id }) => named.some((part) => id.includes(part))) : HEADLINE;
  const rounds = Number(values.rounds);
  const seconds = Number(values.seconds);
  if (scenarios.length === 0) throw new Error(`--only matches none of ${SCENARIOS.map(({ id }) => id).join(', ')}`);
  if (!Number.isInteger(rounds) || rounds < 1) throw new Error('--rounds must be a whole number above 0');
  if (!Number.isFinite(seconds) || seconds <= 0) throw new Error('--seconds must be a number above 0');
  return {
    scenarios,
    work: values.work,
    contenders: values.contenders?.split(',').map(contenderNamed),
    rounds,
    seconds,
    profile: values.profile && resolve(values.profile),
  };
}

function contenderNamed(name: string): Contender {
  const contender = CONTENDERS.find((known) => known === name);
  if (!contender) throw new Error(`--contenders names "${name}", which is none of ${CONTENDERS.join(', ')}`);
  return contender;
}
