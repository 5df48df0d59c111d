import type { IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';

/** A connection's own buffers are as large. */
export const SMALL_BODY_BYTES = 2 ** 16;

const MOST_BYTES = 256 * 2 ** 20;

const KEYS = { requests: Symbol('requests'), replies: Symbol('replies') };

type GiveWay = () => void;

/** The large bodies that one server is still reading, or still sending. The stalest give way, so they keep nobody out. */
export class Transfers {
  /** The stalest first. */
  private readonly sizes = new Map<GiveWay, number>();
  private total = 0;

  /** They are kept on the HTTP server, which all doors share, and which may be a host application's. */
  static of(request: IncomingMessage, kind: keyof typeof KEYS): Transfers {
    const { server = {} } = request.socket as Socket & { server?: Record<symbol, Transfers> };
    return (server[KEYS[kind]] ??= new Transfers());
  }

  grew(transfer: GiveWay, size: number): void {
    this.ended(transfer);
    this.sizes.set(transfer, size);
    this.total += size;
    for (const stalest of this.sizes.keys()) {
      if (this.total <= MOST_BYTES || stalest === transfer) return;
      this.ended(stalest);
      stalest();
    }
  }

  ended(transfer: GiveWay): void {
    this.total -= this.sizes.get(transfer) ?? 0;
    this.sizes.delete(transfer);
  }
}
