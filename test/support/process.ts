import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Agent } from './agent.js';
import { cleanUp, environment, KEY, type Setup, temporaryFolder, withTestDefaults } from './signalbox.js';

import { databaseIn, query } from './sql.js';

const MAIN = fileURLToPath(new URL('../../dist/src/main.js', import.meta.url));

/** The built command, with only the given variables, so that no real key reaches it. `shell` runs it as `"$@"`. */
export function runCommand(
  args: string[],
  env: Record<string, string | undefined>,
  cwd = temporaryFolder(),
  shell?: string,
) {
  const child = shell
    ? spawn('/bin/sh', ['-c', shell, 'sh', process.execPath, MAIN, ...args], { cwd, env })
    : spawn(process.execPath, [MAIN, ...args], { cwd, env });
  const run = {
    child,
    output: '',
    exited: once(child, 'close').then(([code]) => code as number | null),
    async kill(signal: NodeJS.Signals = 'SIGKILL') {
      child.kill(signal);
      return run.exited;
    },
    /** Resolves with the first match of `pattern` in what the command prints. */
    async printed(pattern: RegExp) {
      const exited = run.exited.then(() => true);
      for (let over = false; !pattern.test(run.output);) {
        if (over) throw new Error(`The command exited without printing ${pattern}:\n${run.output}`);
        over = await Promise.race([exited, once(child.stdout, 'data').then(() => false)]);
      }
      return pattern.exec(run.output)!;
    },
  };
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (data) => (run.output += data));
  cleanUp(() => run.kill());
  return run;
}

/** `signalbox serve` in a process of its own, which a test can kill. Skills go in `settings.skills`. */
export async function spawnSignalbox(
  { settings, env, folder = temporaryFolder() }: Omit<Setup, 'skills'> = {},
  shell?: string,
) {
  writeFileSync(join(folder, 'signalbox.yaml'), JSON.stringify(withTestDefaults(settings)));
  const run = runCommand(
    ['serve'],
    environment(folder, { LOG_LEVEL: 'info', ...(await databaseIn(folder)), ...env }),
    folder,
    shell,
  );
  const url = (await run.printed(/listening on (http[^\s"]+)/))[1]!;
  /** Kills the only server. On PostgreSQL the test is spared the wait for its lease to run out. */
  const crash = async () => {
    await run.kill();
    await query(folder, 'DELETE FROM nodes');
  };
  return Object.assign(run, { url, folder, crash, agent: new Agent(url, KEY) });
}
