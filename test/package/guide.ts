import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { blocksOf, GUIDE, ROOT } from '../docs/pages.js';

/** Gives what the program printed, in its error too. */
export function execute(program: string, args: string[], cwd: string, env: NodeJS.ProcessEnv = {}) {
  return new Promise<string>((resolve, reject) => {
    execFile(program, args, { cwd, env, maxBuffer: 2 ** 26 }, (error, stdout) =>
      error ? reject(new Error(`${error.message}\n${stdout}`)) : resolve(stdout),
    );
  });
}

/** Writes each code block of the guides that starts with a file's name, and compiles them as the guide says. */
export async function buildGuide(folder: string) {
  for (const { file, code } of GUIDE.flatMap(blocksOf)) if (file) writeFileSync(join(folder, file), code);
  await execute(process.execPath, [join(ROOT, 'node_modules/typescript/bin/tsc')], folder);
}

export function runGuideTests(folder: string) {
  return execute(process.execPath, ['--test', '--test-reporter=tap', 'dist/translate.test.js'], folder);
}
