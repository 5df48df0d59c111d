import type { IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import { RequestError } from '../common/errors.js';

const MOST_BYTES = 256 * 2 ** 20;

const UPLOADS = Symbol('uploads');

type Refuse = (error: RequestError) => void;

/** The large bodies that one server is still reading. The stalest give way, so half-sent ones keep nobody out. */
export class Uploads {
  /** The longest silent first. */
  private readonly sizes = new Map<Refuse, number>();
  private total = 0;

  /** They are kept on the HTTP server, which all doors share, and which may be a host application's. */
  static of(request: IncomingMessage): Uploads {
    const { server = {} } = request.socket as Socket & { server?: { [UPLOADS]?: Uploads } };
    return (server[UPLOADS] ??= new Uploads());
  }

  grew(upload: Refuse, size: number): void {
    this.ended(upload);
    this.sizes.set(upload, size);
    this.total += size;
    for (const stalest of this.sizes.keys()) {
      if (this.total <= MOST_BYTES) return;
      this.ended(stalest);
      stalest(
        new RequestError('unavailable', 'The server is receiving too many large requests', { retryAfterMs: 1000 }),
      );
    }
  }

  ended(upload: Refuse): void {
    this.total -= this.sizes.get(upload) ?? 0;
    this.sizes.delete(upload);
  }
}
