import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { streamParams } from '../../src/rpc/dialects/omniroute/results.js';
import { StandardResults } from '../../src/rpc/dialects/standard/results.js';
import { v03Codec } from '../../src/rpc/dialects/v03/codec.js';
import { v1Codec } from '../../src/rpc/dialects/v1/codec.js';
import { FrameWriter } from '../../src/rpc/frame-writer.js';

const mostly = <T>(usual: T, other: T) => fc.constantFrom(usual, usual, usual, other);

const chunks = fc.record({
  artifactId: mostly('answer', 'other'),
  name: mostly(undefined, 'Named'),
  description: mostly(undefined, 'Described'),
  part: fc.record({
    kind: fc.constant('text'),
    text: fc.string({ unit: 'binary' }),
    mediaType: mostly(undefined, 'text/markdown'),
  }),
  append: mostly(true, false),
  last: mostly(false, true),
});

it.each([
  ['1.0', (update) => new StandardResults(v1Codec).update(update)],
  ['1.0 with event ids', (update) => new StandardResults(v1Codec).update(update, undefined, true)],
  ['0.3', (update) => new StandardResults(v03Codec).update(update)],
  ['OmniRoute', streamParams],
])('writes each chunk as %s does without a template', (_name, frameOf) => {
  const property = fc.property(fc.array(chunks, { maxLength: 30, size: 'max' }), (stream) => {
    const writer = new FrameWriter(frameOf);
    stream.forEach((chunk, index) => {
      const update: any = { type: 'chunk', id: `3.${index}`, task: { id: 't', contextId: 'c' }, chunk };
      expect(writer.jsonOf(update)).toBe(JSON.stringify(frameOf(update)));
    });
  });
  fc.assert(property, { seed: 11, numRuns: 100 });
});
