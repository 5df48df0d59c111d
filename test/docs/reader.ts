import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { parse } from 'yaml';
import { PRESETS } from '../../src/config/presets.js';
import type { SimulatedProvider } from '../../src/testing/index.js';
import { freePort } from '../postgres/throwaway.js';
import { ADMIN_KEY, KEY, providerSettings, type Setup, startProvider, startSignalbox } from '../support/signalbox.js';
import { project } from './folders.js';
import { type Block, blocksOf, examplesOf } from './pages.js';
import { Terminal } from './terminal.js';

const PROGRAMS = ['curl', 'jq', 'python3'];

/** Follows pages as a newcomer would, with one simulated provider in place of every vendor. */
export class Reader {
  readonly terminal: Terminal;
  /** Where the pages' server is. */
  readonly url: string;
  readonly used = new Set<string>();
  private readonly standIns = new Map<string, string>();

  constructor(
    private readonly blocks: Block[],
    readonly provider: SimulatedProvider,
    readonly folder: string,
    private readonly port: number,
  ) {
    this.url = `http://127.0.0.1:${port}`;
    this.standIn('http://127.0.0.1:20128', this.url);
    this.terminal = new Terminal(folder);
    this.terminal.env.PORT = String(port);
    for (const { urlVariable, keyOptional } of PRESETS.values()) {
      if (!keyOptional) this.terminal.env[urlVariable] = provider.baseUrl;
    }
  }

  /** Puts something of the test's own in place of an address or a path that the page prints. */
  standIn(printed: string, own: string) {
    this.standIns.set(printed, own);
  }

  /** The one block that holds this text. It cannot name an address that has no stand-in. */
  block(text: string): string {
    const found = this.blocks.filter(({ code }) => code.includes(text));
    if (found.length !== 1) throw new Error(`${found.length} blocks hold "${text}"`);
    const { code } = found[0]!;
    const replaced = (by: (own: string) => string) =>
      [...this.standIns].reduce((result, [printed, own]) => result.replaceAll(printed, () => by(own)), code);
    const script = replaced((own) => own);
    const [address] = /\S*(:\/\/|localhost|127\.0\.0\.1)\S*/.exec(replaced(() => '')) ?? [];
    if (address) throw new Error(`The test has no stand-in for ${address}`);
    this.used.add(code);
    return script;
  }

  /** Saves the blocks that begin with a file's name. */
  saveFiles() {
    for (const { file, code } of this.blocks) if (file) writeFileSync(join(this.folder, file), this.block(code));
  }

  run(text: string) {
    return this.terminal.run(this.block(text));
  }

  /** Runs a block that ends by starting a server. */
  serve(text: string, ready = /listening on/) {
    return this.terminal.start(this.block(text), ready);
  }

  /** The server of a page that takes one for granted, with its keys in the terminal. `settings` may be YAML. */
  async server({ settings = {}, env }: Setup = {}) {
    Object.assign(this.terminal.env, { SIGNALBOX_API_KEY: KEY, SIGNALBOX_ADMIN_KEY: ADMIN_KEY });
    const given = typeof settings === 'string' ? parse(settings) : settings;
    return startSignalbox({
      settings: { providers: [providerSettings('a', this.provider)], ...given },
      env: { PORT: String(this.port), ...env },
    });
  }
}

export interface Walk {
  pages: string[];
  /** Default: the reader's own project. */
  folder?: () => string;
  /** Default: `it`. */
  test?: typeof it;
  steps: (reader: Reader) => Promise<void>;
}

/** A test that takes the steps, and fails if they leave out an example of the pages. */
export function follow({ pages, folder = project, test = it, steps }: Walk) {
  const blocks = pages.flatMap(blocksOf).filter(({ excused }) => !excused);
  const named = (program) =>
    blocks.some(({ language, code }) => (language === 'python' ? 'python3' : code).includes(program));
  const lacking = PROGRAMS.filter((program) => named(program) && spawnSync(program, ['--version']).error);
  (lacking.length > 0 ? it.skip : test)(
    `${pages.join(' and ')} can be followed to the letter`,
    async () => {
      const provider = await startProvider();
      provider.models = ['gpt-4o-mini', 'gpt-4o'];
      const reader = new Reader(blocks, provider, folder(), await freePort());
      await steps(reader);
      expect(pages.flatMap(examplesOf).filter(({ code }) => !reader.used.has(code))).toEqual([]);
    },
    180_000,
  );
}
