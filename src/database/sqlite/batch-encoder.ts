import type { Write, WriteDefinition } from '../write.js';

const USUAL_BYTES = 2 * 2 ** 20;

/** Each write is an array, with these at its places. */
export const PLACES = { kind: 0, operation: 1, bodyStart: 2, bodyLength: 3, firstValue: 4 };

/** Turns a batch into JSON and the bytes of its bodies, which SQLite then need not parse. */
export class BatchEncoder {
  /** Used again for each batch, since fresh pages cost more than filling them. */
  private readonly bytes = Buffer.allocUnsafeSlow(USUAL_BYTES);

  constructor(private readonly kinds: ReadonlyMap<WriteDefinition, number>) {}

  encode(operations: readonly (readonly Write[])[]): [writes: string, bodies: Buffer] {
    let size = 0;
    for (const writes of operations) for (const write of writes) size += write.size;
    const bytes = size > USUAL_BYTES ? Buffer.allocUnsafeSlow(size) : this.bytes;
    const rows: unknown[][] = [];
    let length = 0;
    operations.forEach((writes, place) => {
      for (const { definition, values, body } of writes) {
        const written = body === null ? null : bytes.write(body, length);
        rows.push([this.kinds.get(definition), place, length + 1, written, ...values]);
        length += written ?? 0;
      }
    });
    return [JSON.stringify(rows), bytes.subarray(0, length)];
  }
}
