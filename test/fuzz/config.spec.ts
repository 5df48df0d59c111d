import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { stringify } from 'yaml';
import { StartupError } from '../../src/common/errors.js';
import { loadConfig } from '../../src/config/config-file.js';
import { resolveConfig } from '../../src/config/config.js';
import { Secrets } from '../../src/config/secrets.js';
import { temporaryFolder } from '../support/signalbox.js';
import { anyOf, fuzz, mutated, mutatedBytes, mutatedText, SIGNS_OF_A_BUG } from './mutations.js';
import { SETTINGS, VARIABLES } from './samples.js';

function loadsOrExplains(load: () => any, place: RegExp) {
  try {
    new Secrets(load());
  } catch (error) {
    if (!(error instanceof StartupError)) throw error;
    expect(error.message).toMatch(place);
    expect(error.message).not.toMatch(SIGNS_OF_A_BUG);
    expect(error.message).not.toContain('hush-team');
  }
}

const withValues = (change: (value) => unknown) =>
  JSON.parse(JSON.stringify(SETTINGS), (_key, value) => (typeof value === 'object' ? value : change(value)));

function fileLoader() {
  const path = join(temporaryFolder(), 'signalbox.yaml');
  return (source: string | Buffer) => {
    writeFileSync(path, source);
    return loadConfig({ SIGNALBOX_CONFIG: path });
  };
}

describe('a damaged configuration loads, or is refused with the place of the fault', () => {
  it('in its settings', () =>
    fuzz(mutated(SETTINGS), 150, (settings) => loadsOrExplains(() => resolveConfig(settings, {}), /not valid:\n {2}/)));

  it('in its bytes', () => {
    const load = fileLoader();
    return fuzz(mutatedBytes(Buffer.from(stringify(SETTINGS))), 100, (bytes) =>
      loadsOrExplains(() => load(bytes), /not valid:\n {2}|line \d+, column \d+|save it as UTF-8/),
    );
  });

  it('in its variables', () => {
    const changes = Object.entries(VARIABLES).map(([name, value]) => fc.tuple(fc.constant(name), mutatedText(value)));
    return fuzz(anyOf(changes), 150, ([name, value]) =>
      loadsOrExplains(() => resolveConfig({}, { ...VARIABLES, [name]: value }), RegExp(name)),
    );
  });
});

describe('a configuration as people save it', () => {
  const yaml = stringify(SETTINGS, { aliasDuplicateObjects: false });

  it.each([
    ['with a BOM and CRLF', `\ufeff${yaml.replaceAll('\n', '\r\n')}`],
    ['with spaces and tabs around values', yaml.replaceAll(': ', ':\t ').replaceAll('\n', ' \t\n')],
    ['as JSON indented by tabs', JSON.stringify(SETTINGS, null, '\t')],
    ['with every value quoted', stringify(withValues(String))],
    ['with stray spaces inside the quotes', stringify(withValues((value) => ` ${value}\u00a0`))],
    ['with a space in a time', yaml.replace('30T00', '30 00')],
    ['with an origin as the address bar gives it', yaml.replace('https://app.example', 'https://App.example:443/')],
  ])('%s means the same', (_, source) => {
    expect(fileLoader()(source)).toEqual(resolveConfig(SETTINGS, {}));
  });

  it.each([
    ['in UTF-16', Buffer.from(`\ufeff${yaml}`, 'utf16le'), /save it as UTF-8/],
    ['in Windows-1252', Buffer.from(yaml, 'latin1'), /save it as UTF-8/],
    ['in a Markdown fence', `\`\`\`yaml\n${yaml}\`\`\``, /line 1, column 1.*Markdown fence/],
    ['as JSON with a comment', '{\n  // Ours\n  "skills": []\n}', /line 2, column 3.*begins with #/],
    ['with a time in no zone', yaml.replace(':00Z', ':00'), /expiresAt must be a time such as/],
    ['indented by tabs', yaml.replaceAll('  ', '\t'), /line 2.*Tabs/],
    ['indented by no-break spaces', 'cluster:\n\u00a0\u00a0lease: 20s', /line 2, column 1.*no-break space/],
    ['with a no-break space after a name', 'cluster:\n  lease:\u00a020s', /line 2, column 9.*no-break space/],
  ])('%s is refused with the cause', (_, source, cause) => {
    expect(() => fileLoader()(source)).toThrow(cause);
  });

  it.each(['2099-06-30T05:30:00+0530', '2099-06-29 19:00:00 -05:00'])('reads the time %s', (time) => {
    const { keys } = fileLoader()(yaml.replace('2099-06-30T00:00:00Z', time));
    expect(Date.parse(keys[0]!.expiresAt!)).toBe(Date.UTC(2099, 5, 30));
  });

  it.each<[string, (value: string) => string]>([
    ['spaces and CRLF', (value) => ` ${value} \r\n`],
    ['the double quotes of an env file', (value) => `"${value}"`],
    ['single quotes', (value) => `'${value}'\r`],
    ['a slash after a URL', (value) => value.replace(/^https:.*/, '$&/')],
  ])('means the same with %s in its variables', (_, change) => {
    const variables = Object.fromEntries(Object.entries(VARIABLES).map(([name, value]) => [name, change(value)]));
    expect(resolveConfig({}, variables)).toEqual(resolveConfig({}, VARIABLES));
  });
});
