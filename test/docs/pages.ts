import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** Paths from the root. */
export const PAGES = [
  'README.md',
  ...readdirSync(join(ROOT, 'docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];

/** The files of these pages make one project. */
export const GUIDE = ['docs/writing-skills.md', 'docs/embedding.md'];

export interface Block {
  page: string;
  language: string;
  /** Without the lines that install packages, which need the registry. */
  code: string;
  /** The name in a comment on its first line. */
  file?: string;
  /** The page says above it that the tests do not run it. */
  excused: boolean;
}

const FENCED = /^ *```(\w*)\n([^]*?)^ *```$/gm;

const INSTALLING = /^npm (ci|install|pack)\b.*\n/gm;

const read = (page: string) => readFileSync(join(ROOT, page), 'utf8');

export function blocksOf(page: string): Block[] {
  const text = read(page);
  return [...text.matchAll(FENCED)].map(({ 1: language = '', 2: code = '', index }) => ({
    page,
    language,
    code: code.replace(INSTALLING, ''),
    file: /^(?:\/\/|#) ([\w.]+\.\w+)\n/.exec(code)?.[1],
    excused: /^_Not run by the tests: .+_$/s.test(text.slice(0, index).trimEnd().split('\n\n').at(-1)!),
  }));
}

/** The blocks that a walk through the page must use. Every YAML block is loaded by a test of its own. */
export function examplesOf(page: string): Block[] {
  return blocksOf(page).filter(
    ({ language, code, excused }) => code && !excused && !['yaml', 'text'].includes(language),
  );
}

export function proseOf(page: string): string {
  return read(page).replace(FENCED, '');
}
