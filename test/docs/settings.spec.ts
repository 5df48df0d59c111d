import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { loadConfig } from '../../src/config/config-file.js';
import { PRESETS } from '../../src/config/presets.js';
import { Environment } from '../../src/config/environment.js';
import { Settings } from '../../src/config/settings.js';
import { resolveConfig } from '../../src/index.js';
import { temporaryFolder } from '../support/signalbox.js';
import { blocksOf, PAGES, proseOf } from './pages.js';

const SECRETS = ['OPENAI_API_KEY', 'GROQ_API_KEY', 'GATEWAY_KEY', 'TEAM_A_KEY', 'RESEARCH_KEY'];

const blocks = PAGES.flatMap(blocksOf).filter(({ language, excused }) => language === 'yaml' && !excused);

it.each(blocks)('a YAML block of $page is a valid configuration', ({ code }) => {
  const file = join(temporaryFolder(), 'signalbox.yaml');
  writeFileSync(file, code);
  const secrets = Object.fromEntries(SECRETS.map((name) => [name, `stand-in-for-${name}`]));
  expect(loadConfig({ SIGNALBOX_CONFIG: file, ...secrets })).not.toEqual(resolveConfig({}, secrets));
});

describe('the reference', () => {
  const manual = PAGES.map(proseOf).join('\n');

  /** Rows such as "| `tasks.ttl` | `5m` |", in tables whose second column is the default. */
  const defaults = [...manual.matchAll(/^\| Setting +\| Default .*\n(?:\|.*\n)+/gm)]
    .flatMap(([table]) => [...table.matchAll(/^\| `([\w.]+)` +\| `?([\w,-]+)`? +\|/gm)])
    .map(([, path, value]) => ({ path: path!.split('.'), value: value!.replaceAll(',', '') }))
    .filter(({ path }) => path[0]! in new Settings());

  it.each(defaults)('gives the default of $path as $value', ({ path, value }) => {
    const settings = path.reduceRight<unknown>((inner, name) => ({ [name]: inner }), value);
    expect(resolveConfig(settings, {})).toEqual(resolveConfig({}, {}));
  });

  it('names every section of the file and every variable', () => {
    const names = [
      ...Object.keys(new Settings()),
      ...Object.keys(new Environment()),
      ...[...PRESETS.values()].flatMap(({ keyVariable, urlVariable }) => [keyVariable, urlVariable]),
    ];
    expect(names.filter((name) => !new RegExp(`\`${name}[.\`]`).test(manual))).toEqual([]);
  });
});
