import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { LogCursor, parsePosition } from '../../src/tasks/engine/log-cursor.js';

const status = (number: number, state: string) => ({ type: 'status', number, at: 0, state });
const record: any = { id: 't' };

function drain(cursor: LogCursor) {
  let text = '';
  for (let update; (update = cursor.next());) text += update.chunk?.part.text ?? `<${update.status.state}>`;
  return text;
}

it('gives a reader just what it has not had, even if it was ahead of the log', () => {
  const texts = fc.array(fc.string({ minLength: 1 }), { minLength: 1, maxLength: 6 });
  const property = fc.property(texts, fc.nat(), fc.nat(), fc.nat(), (pieces, a, b, c) => {
    const chunks = pieces.map((text, index) => ({ type: 'chunk', number: index + 2, part: { kind: 'text', text } }));
    const events: any[] = [status(1, 'working'), ...chunks, status(chunks.length + 2, 'completed')];
    const place = a % pieces.length;
    const offset = b % (pieces[place]!.length + 1);
    const log = { record, events, visible: 1 + (c % (chunks.length + 1)) };

    const cursor = LogCursor.after(log, { number: place + 2, offset });
    // As when its node is overtaken before the log has moved.
    const again = LogCursor.after(log, parsePosition(cursor.id)!);
    for (const reader of [cursor, again]) {
      const { visible } = log;
      let read = drain(reader);
      while (log.visible++ < events.length) read += drain(reader);
      log.visible = visible;
      expect(read).toBe(`${pieces.slice(place).join('').slice(offset)}<completed>`);
    }
  });
  fc.assert(property, { seed: 5, numRuns: 300 });
});
