import { copyFileSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { temporaryFolder } from '../support/signalbox.js';
import { ROOT } from './pages.js';

/** A built checkout, without the configuration and the data that the real one may have. */
export function checkout() {
  const folder = temporaryFolder();
  copyFileSync(join(ROOT, 'package.json'), join(folder, 'package.json'));
  for (const name of ['dist', 'node_modules']) symlinkSync(join(ROOT, name), join(folder, name));
  return folder;
}

/** A reader's own project, with Signalbox and the packages that the pages name. */
export function project() {
  const folder = temporaryFolder();
  const modules = join(folder, 'node_modules');
  writeFileSync(join(folder, 'package.json'), '{"type":"module"}');
  mkdirSync(join(modules, '.bin'), { recursive: true });
  symlinkSync(ROOT, join(modules, 'signalbox'));
  const link = (name: string) => symlinkSync(join(ROOT, 'node_modules', name), join(modules, name));
  ['@a2a-js', '@modelcontextprotocol', '@nestjs', '@types', 'class-validator', '.bin/tsc', '.bin/tsx'].forEach(link);
  // The build leaves it to an install to make the command executable.
  const command = `#!/bin/sh\nexec node '${join(ROOT, 'dist/src/main.js')}' "$@"\n`;
  writeFileSync(join(modules, '.bin/signalbox'), command, { mode: 0o755 });
  return folder;
}
