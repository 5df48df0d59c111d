import { jest } from '@jest/globals';
import fc from 'fast-check';

const { FUZZ_RUNS, FUZZ_SEED = '1' } = process.env;
if (FUZZ_RUNS) jest.setTimeout(3_600_000);

/** Checks a property on `runs` inputs, unless `FUZZ_RUNS` says how many. */
export function fuzz<T>(inputs: fc.Arbitrary<T>, runs: number, check: (input: T) => unknown) {
  const property = fc.asyncProperty(inputs, async (input) => void (await check(input)));
  return fc.assert(property, {
    seed: Number(FUZZ_SEED),
    numRuns: Number(FUZZ_RUNS ?? runs),
    includeErrorInReport: true,
  });
}

/** How a bug reads when it reaches a message. */
export const SIGNS_OF_A_BUG =
  /internal (server )?error|TypeError|RangeError|Cannot (read prop|convert|destructure|use 'in')|is not (a function|iterable)|Invalid time/i;

const INHERITED = ['constructor', '__proto__', 'toString', 'valueOf', 'toJSON', 'length', 'then'];
const NUMBERS = [0, -1, 0.5, 1e-320, 2 ** 31, 2 ** 32, 2 ** 53 - 1, 2 ** 53, 1e19, 1e308, -1e308];
const TIMES = ['0000-01-01T00:00:00Z', '9999-12-31T23:59:59-23:59', '2027-13-45', '2027-02-30', '+275760-09-13T00:00Z'];
const MARKS = ['', ' ', '\0', 'a\0b', '\ud800', '\r\n', '%', '%00', "'", '"', '\\', '/', ':', '.', '*', '$&', '😀'];

export const oddText = fc.oneof(
  { weight: 4, arbitrary: fc.constantFrom(...MARKS, ...INHERITED, ...TIMES, ...NUMBERS.map(String), 'NaN', 'true') },
  fc.constantFrom('9'.repeat(400), 'x'.repeat(3000)),
  fc.string({ unit: 'binary' }),
  fc.string(),
);

const oddValue = fc.oneof(
  { weight: 3, arbitrary: oddText },
  { weight: 2, arbitrary: fc.constantFrom<unknown>(null, true, false, [], {}, [null], [[]], [{}], ...NUMBERS) },
  fc.dictionary(fc.constantFrom(...INHERITED), fc.constantFrom<unknown>(null, 1, 'a', {}), { minKeys: 1 }),
  // Nothing can turn this into text or a number.
  fc.constant({ toString: null, constructor: null }),
  fc.jsonValue({ maxDepth: 2 }),
);

const splice = (text: string, at: number, cut: number, insert: string) => {
  const start = at % (text.length + 1);
  return text.slice(0, start) + insert + text.slice(start + cut);
};

/** The text with a piece replaced, or another text altogether. */
export function mutatedText(sample: string) {
  const edited = fc.tuple(fc.nat(), fc.nat(3), oddText).map((edit) => splice(sample, ...edit));
  return fc.oneof({ weight: 3, arbitrary: edited }, oddText);
}

/** The bytes with a few overwritten and perhaps the end cut off, or any bytes. */
export function mutatedBytes(sample: Buffer) {
  const edits = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 3 });
  const edited = fc.tuple(edits, fc.option(fc.nat(sample.length), { nil: undefined, freq: 2 })).map(([bytes, end]) => {
    const copy = Buffer.from(sample);
    for (const [at, byte] of bytes) copy[at % copy.length] = byte;
    return copy.subarray(0, end);
  });
  return fc.oneof(
    { weight: 4, arbitrary: edited },
    fc.uint8Array().map((bytes) => Buffer.from(bytes)),
  );
}

const edit = fc.record({
  kind: fc.constantFrom('replace', 'replace', 'splice', 'remove', 'wrap', 'add'),
  place: fc.noBias(fc.nat()),
  at: fc.nat(),
  text: oddText,
  value: oddValue,
});

function placesIn(holder): [holder: any, key: string][] {
  if (typeof holder !== 'object' || holder === null) return [];
  return Object.keys(holder).flatMap((key) => [[holder, key], ...placesIn(holder[key])]);
}

/** A JSON value with one or two of its parts changed. A URL is never edited, so that none comes to name another host. */
export function mutated(sample: unknown): fc.Arbitrary<any> {
  return fc.array(edit, { minLength: 1, maxLength: 2 }).map((edits) => {
    const root = JSON.parse(JSON.stringify({ sample }));
    for (const { kind, place, at, text, value: shared } of edits) {
      const places = placesIn(root);
      const [holder, key] = places[place % places.length]!;
      const [old, value] = [holder[key], JSON.parse(JSON.stringify(shared))];
      if (kind === 'splice' && typeof old === 'string' && !old.includes('://')) holder[key] = splice(old, at, 1, text);
      else if (kind === 'remove' && holder !== root) Reflect.deleteProperty(holder, key);
      else if (kind === 'wrap') holder[key] = [old];
      else if (kind === 'add' && old && typeof old === 'object' && !Array.isArray(old))
        holder[key] = { ...old, [text]: value };
      else holder[key] = value;
    }
    return JSON.parse(JSON.stringify(root.sample));
  });
}

/** Picks evenly, where fast-check would favour the first and the last. */
export function anyOf<T>(choices: fc.Arbitrary<T>[]) {
  return fc.noBias(fc.oneof(...choices));
}

/** Without what an HTTP client refuses to send. */
export const inHeader = (text: string) =>
  Buffer.from(text)
    .toString('latin1')
    .replace(/[^\t -~\x80-\xff]/g, '');
