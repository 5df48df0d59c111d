import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { delimiter, join } from 'node:path';
import { cleanUp, temporaryFolder } from '../support/signalbox.js';

/** Bash in a folder, with only the given variables. Its exports and aliases last from one script to the next. */
export class Terminal {
  readonly env: Record<string, string | undefined>;
  private readonly saved = join(temporaryFolder(), 'state');

  constructor(readonly folder: string) {
    this.env = {
      PATH: [join(folder, 'node_modules/.bin'), process.env.PATH].join(delimiter),
      npm_config_cache: temporaryFolder(),
      npm_config_offline: 'true',
      npm_config_update_notifier: 'false',
    };
  }

  /** Gives what the script printed, and throws if any of its commands fails. */
  async run(script: string): Promise<string> {
    const shell = this.spawn(`${script}\n{ export -p; alias -p; } > '${this.saved}'`);
    const [code] = await shell.closed;
    if (code !== 0) throw new Error(`This exited with ${code}:\n${script}\n${shell.stdout}${shell.stderr}`);
    return shell.stdout;
  }

  /** For a script that goes on running. Resolves with the first match of `ready` in what it prints. */
  async start(script: string, ready: RegExp) {
    const shell = this.spawn(script);
    const ended = shell.closed.then(() => true);
    for (let over = false; !over && !ready.test(shell.stdout);) {
      over = await Promise.race([ended, once(shell.child.stdout, 'data').then(() => false)]);
    }
    const match = ready.exec(shell.stdout);
    if (!match) throw new Error(`This did not print ${ready}:\n${script}\n${shell.stdout}${shell.stderr}`);
    return { match, stop: shell.stop };
  }

  private spawn(script: string) {
    const restore = `shopt -s expand_aliases; [ ! -f '${this.saved}' ] || . '${this.saved}'`;
    const child = spawn('bash', ['-ec', `${restore}\n${script}`], {
      cwd: this.folder,
      env: this.env,
      stdio: ['ignore', 'pipe', 'pipe'],
      // In a group of its own, a signal reaches all that it started, as Ctrl-C does.
      detached: true,
    });
    let running = true;
    const closed = once(child, 'close').finally(() => (running = false));
    const stop = async (signal: NodeJS.Signals = 'SIGINT') => {
      if (running) process.kill(-child.pid!, signal);
      await closed;
    };
    const shell = { child, stdout: '', stderr: '', closed, stop };
    for (const name of ['stdout', 'stderr'] as const) child[name].on('data', (data) => (shell[name] += data));
    cleanUp(() => stop('SIGKILL'));
    return shell;
  }
}
