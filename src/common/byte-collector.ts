const EMPTY = Buffer.alloc(0);

/** Joins chunks as they come. A list of them would cost a hundred times its bytes if they came one byte at a time. */
export class ByteCollector {
  size = 0;
  private buffer: Buffer = EMPTY;

  add(chunk: Buffer): void {
    const size = this.size + chunk.length;
    if (this.size === 0) {
      this.buffer = chunk;
    } else {
      if (size > this.buffer.length) {
        const larger = Buffer.allocUnsafe(size * 2);
        this.buffer.copy(larger, 0, 0, this.size);
        this.buffer = larger;
      }
      chunk.copy(this.buffer, this.size);
    }
    this.size = size;
  }

  /** Gives all the bytes, and forgets them. */
  take(): Buffer {
    const { buffer, size } = this;
    this.buffer = EMPTY;
    this.size = 0;
    return size === buffer.length ? buffer : buffer.subarray(0, size);
  }
}
