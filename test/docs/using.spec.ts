import { expect, it } from '@jest/globals';
import { examplesOf, PAGES } from './pages.js';
import { follow } from './reader.js';
import { CALLING } from './walks/calling.js';
import { EXTENDING } from './walks/extending.js';
import { OPERATING } from './walks/operating.js';
import { STARTING } from './walks/starting.js';

/** Its commands take minutes. */
const BENCHMARK = 'docs/performance.md';

[...STARTING, ...CALLING].forEach(follow);

it('every page that has examples is followed', () => {
  const followed = [...STARTING, ...CALLING, ...EXTENDING, ...OPERATING].flatMap(({ pages }) => pages);
  expect(PAGES.filter((page) => examplesOf(page).length > 0 && ![...followed, BENCHMARK].includes(page))).toEqual([]);
});
