/**
 * npm run bench -- [--all | --only <parts of scenario ids>] [--work <part of a name>] [--contenders a,b]
 *                  [--rounds n] [--seconds n] [--profile <dir>]
 *
 * The report goes to stdout as Markdown, and progress to stderr. A wrong reply fails the run; a missed target does not.
 */
import { constants } from 'node:os';
import { hasPostgres } from '../postgres/throwaway.js';
import { ON_POSTGRES } from './contenders.js';
import { parseOptions } from './options.js';
import { describeResult, describeRun } from './report.js';
import { runScenario } from './run-scenario.js';
import { Workspace } from './workspace.js';

const options = parseOptions(process.argv.slice(2));
const workspace = new Workspace();

for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
  process.on(signal, () => void workspace.close().finally(() => process.exit(128 + constants.signals[signal])));
}

try {
  workspace.compileServers();
  console.log(describeRun(options));
  for (const scenario of options.scenarios) {
    if ((options.contenders ?? scenario.contenders).some((name) => ON_POSTGRES.includes(name)) && !hasPostgres()) {
      console.log(`\n${scenario.title}: not run, as PostgreSQL is not installed.`);
      continue;
    }
    console.log(describeResult(await runScenario(scenario, options, workspace)));
  }
} finally {
  await workspace.close();
}
