import type { ServerResponse } from 'node:http';
import { BehaviorSubject } from 'rxjs';
import { requestIdOf } from '../common/request-id.js';

export interface SseEvent {
  id?: string;
  event?: string;
  /** Sent as JSON. Without it or `json`, the event only opens the stream. */
  data?: unknown;
  /** The data, if it is JSON already. */
  json?: string;
}

const HEADERS = {
  'Content-Type': 'text/event-stream',
  'Cache-Control': 'no-cache, no-transform',
  'X-Accel-Buffering': 'no',
};

/** One response in the Server-Sent Events format. */
export class SseConnection {
  /** True while the socket's buffer is full. */
  readonly paused = new BehaviorSubject(false);
  private pausedAt = 0;

  constructor(private readonly response: ServerResponse) {
    response.on('drain', () => this.paused.next(false));
  }

  get opened(): boolean {
    return this.response.headersSent;
  }

  send({ id, event, data, json = data === undefined ? undefined : JSON.stringify(data) }: SseEvent): void {
    if (!this.opened) {
      this.writeHead(200);
      if (json === undefined) this.response.flushHeaders();
    }
    if (json === undefined) return;
    this.write(`${event ? `event: ${event}\n` : ''}${id ? `id: ${id}\n` : ''}data: ${json}\n\n`);
  }

  /** Keeps proxies from closing a quiet stream, and drops a reader that has taken nothing for too long. */
  beat(stallTimeout: number): void {
    if (!this.paused.value) {
      if (this.opened && !this.response.writableEnded) this.write(`: heartbeat ${new Date().toISOString()}\n\n`);
    } else if (performance.now() - this.pausedAt > stallTimeout) {
      this.response.destroy();
    }
  }

  end(): void {
    // 204 is what stops a browser's EventSource from reconnecting.
    if (!this.opened) this.writeHead(this.response.req.method === 'GET' ? 204 : 200);
    this.response.end();
  }

  private writeHead(status: number): void {
    this.response.writeHead(status, { ...HEADERS, 'X-Request-Id': requestIdOf(this.response.req.headers) });
  }

  private write(frame: string): void {
    if (this.response.write(frame) || this.paused.value) return;
    this.pausedAt = performance.now();
    this.paused.next(true);
  }
}
