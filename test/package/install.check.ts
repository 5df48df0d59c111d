import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, it } from '@jest/globals';
import { ROOT } from '../docs/pages.js';
import { cleanUp, environment, providerSettings, startProvider, temporaryFolder } from '../support/signalbox.js';
import { eventually } from '../support/waiting.js';
import { buildGuide, execute, runGuideTests } from './guide.js';

// Run by `npm run test:package` and not by `npm test`, because it needs the npm registry.

const MINUTES = 60_000;

function npm(args: string[], cwd: string) {
  const shell = join(ROOT, 'test/package/script-shell.sh');
  return execute('npm', args, cwd, { ...process.env, CHECKOUT: ROOT, npm_config_script_shell: shell });
}

async function tarball() {
  const folder = temporaryFolder();
  await npm(['pack', '--pack-destination', folder], ROOT);
  return join(folder, readdirSync(folder)[0]!);
}

/** A repository of the working tree, which holds no build, so that the install has to make one. */
async function gitUrl() {
  const folder = temporaryFolder();
  const filter = (path: string) => !['.git', 'node_modules', 'dist', 'data'].includes(relative(ROOT, path));
  cpSync(ROOT, folder, { recursive: true, filter });
  const git = (...args: string[]) => execute('git', args, folder, { PATH: process.env.PATH });
  await git('init');
  await git('add', '.');
  await git('-c', 'user.name=Test', '-c', 'user.email=test@example.com', 'commit', '-m', 'Package');
  return `git+${pathToFileURL(folder).href}`;
}

describe.each([
  ['npm pack', tarball],
  ['a git URL', gitUrl],
])('installed from %s', (_, source) => {
  it(
    "streams an answer, and compiles, tests and serves the guide's skill",
    async () => {
      const folder = temporaryFolder();
      const { devDependencies } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
      writeFileSync(join(folder, 'package.json'), '{"private":true,"type":"module"}');
      const nodeTypes = `@types/node@${devDependencies['@types/node']}`;
      await npm(['install', '--no-audit', '--no-fund', '--prefer-offline', await source(), nodeTypes], folder);
      expect(existsSync(join(folder, 'node_modules/signalbox/test'))).toBe(false);

      await buildGuide(folder);
      expect(await runGuideTests(folder)).toMatch(/# pass 2\n# fail 0/);

      const providers = [providerSettings('a', await startProvider())];
      writeFileSync(join(folder, 'signalbox.yaml'), `providers: ${JSON.stringify(providers)}\n`, { flag: 'a' });
      const command = join(folder, 'node_modules/.bin/signalbox');
      const env = { ...environment(folder, { LOG_LEVEL: 'info' }), PATH: process.env.PATH };
      const server = spawn(command, ['serve'], { cwd: folder, env });
      const exited = once(server, 'close');
      cleanUp(() => server.kill('SIGKILL'));
      let log = '';
      for (const stream of [server.stdout, server.stderr]) stream.on('data', (data) => (log += data));
      await eventually(() => expect(log).toContain('listening on'), MINUTES);
      const url = /listening on (http[^\s"]+)/.exec(log)![1]!;

      const send = (...args: string[]) => execute(command, ['send', '--url', url, ...args], folder, env);
      expect(await send('--budget', '0.01', 'Hello')).toBe('Simulated answer to: Hello\n');
      // A long prompt on a tight budget is counted by the token worker, which is a file of its own.
      expect(await send('--budget', '0.012', 'word '.repeat(4000))).toMatch(/^Simulated answer to: word/);
      expect(await send('--skill', 'translate', '--options', '{"language":"Welsh"}', 'Noon')).toContain(
        'formal Welsh: Noon',
      );
      for (const path of ['/health/ready', '/docs/swagger-ui.css', '/console/app.js', '/console/licenses.txt'])
        expect((await fetch(url + path)).status).toBe(200);
      server.kill('SIGTERM');
      expect(await exited).toEqual([0, null]);
    },
    15 * MINUTES,
  );
});
