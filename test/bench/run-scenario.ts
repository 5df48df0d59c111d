import { join } from 'node:path';
import { type Contender, isSignalbox, type Server, startContender, startProvider } from './contenders.js';
import type { Turn } from './load.js';
import type { Options } from './options.js';
import type { Sample } from './sample.js';
import { oneProvider } from './scenarios/configs.js';
import type { Scenario, Work } from './scenarios/scenario.js';
import type { Workspace } from './workspace.js';

export interface Row {
  label: string;
  samples: Sample[];
}

export interface Result {
  scenario: Scenario;
  rows: Row[];
}

interface Host {
  contender: Contender;
  setup?: string;
  server: Server;
}

interface Entrant extends Row {
  server: Server;
  turn: Turn;
}

export async function runScenario(scenario: Scenario, options: Options, workspace: Workspace): Promise<Result> {
  const seconds = options.seconds * (scenario.turnShare ?? 1);
  console.error(`${scenario.id}: starting`);
  const hosts = await startHosts(scenario, options, workspace);
  const [entrants = [], lastEntrants = []] = [scenario.works, scenario.lastly].map((works = []) =>
    entrantsFor(
      hosts,
      works.filter(({ name = '' }) => name.includes(options.work)),
    ),
  );

  // A server's first turn also warms up all that its works share.
  for (const [index, entrant] of entrants.entries())
    await takeTurn(entrant, index < hosts.length ? options.seconds : seconds);
  for (let round = 0; round < options.rounds && entrants.length > 0; round++) {
    console.error(`${scenario.id}: round ${round + 1} of ${options.rounds}`);
    // The order rotates, so that drift in the machine's speed favours nobody.
    const first = round % entrants.length;
    for (const entrant of [...entrants.slice(first), ...entrants.slice(0, first)])
      entrant.samples.push(await takeTurn(entrant, seconds));
  }
  for (const entrant of lastEntrants) entrant.samples.push(await takeTurn(entrant, seconds));
  await workspace.clear();
  return { scenario, rows: [...entrants, ...lastEntrants] };
}

async function startHosts(scenario: Scenario, options: Options, workspace: Workspace): Promise<Host[]> {
  const providerUrl = await startProvider(workspace);
  const hosts: Host[] = [];
  for (const contender of options.contenders ?? scenario.contenders) {
    for (const { name, config = oneProvider, prepare } of scenario.setups ?? [{}]) {
      const file = `${[scenario.id, contender, name].filter(Boolean).join('-')}.cpuprofile`;
      const server = await startContender(contender, {
        workspace,
        providerUrl,
        config: config(providerUrl),
        profile: options.profile && join(options.profile, file),
        streamFromProvider: scenario.streamFromProvider,
      });
      await prepare?.(server);
      hosts.push({ contender, setup: name, server });
    }
  }
  return hosts;
}

function entrantsFor(hosts: Host[], works: Work[]): Entrant[] {
  return works.flatMap(({ name, turn, signalboxOnly }) =>
    hosts
      .filter(({ contender }) => !signalboxOnly || isSignalbox(contender))
      .map(({ contender, setup, server }) => {
        return { label: [contender, setup, name].filter(Boolean).join('/'), samples: [], server, turn };
      }),
  );
}

async function takeTurn({ label, server, turn }: Entrant, seconds: number): Promise<Sample> {
  try {
    return await turn(server, seconds);
  } catch (error) {
    throw server.process.failure(`${label} failed`, error);
  }
}
