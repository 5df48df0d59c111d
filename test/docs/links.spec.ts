import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { PAGES, proseOf, ROOT } from './pages.js';

function linksOf(page: string) {
  const targets = [...proseOf(page).matchAll(/\]\(([^)]+)\)/g)].map(([, target]) => target!);
  return targets
    .filter((target) => !URL.canParse(target))
    .map((target) => {
      const [path, anchor] = target.split('#');
      return { target, anchor, file: path ? join(dirname(page), path) : page };
    });
}

/** As GitHub makes them. */
function anchorsOf(page: string) {
  const headings = [...proseOf(page).matchAll(/^#+ (.+)$/gm)].map(([, heading]) => heading!.toLowerCase());
  return headings.map((heading) => heading.replace(/[^\w -]/g, '').replaceAll(' ', '-'));
}

describe.each(PAGES)('%s', (page) => {
  it('links to files and headings that exist', () => {
    const broken = linksOf(page).filter(
      ({ file, anchor }) => !existsSync(join(ROOT, file)) || (anchor && !anchorsOf(file).includes(anchor)),
    );
    expect(broken.map(({ target }) => target)).toEqual([]);
  });

  it('names sources and tests that exist', () => {
    const paths = [...proseOf(page).matchAll(/`((?:src|test|\.ci)\/[\w./-]+)`/g)].map(([, path]) => path!);
    expect(paths.filter((path) => !existsSync(join(ROOT, path)))).toEqual([]);
  });
});

it('the README links to every page', () => {
  const linked = ['README.md', ...linksOf('README.md').map(({ file }) => file)];
  expect(PAGES.filter((page) => !linked.includes(page))).toEqual([]);
});
