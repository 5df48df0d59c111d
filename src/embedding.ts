import type { IncomingMessage, ServerResponse } from 'node:http';
import { finished } from 'node:stream/promises';
import { type BeforeApplicationShutdown, type DynamicModule, Injectable, type Type } from '@nestjs/common';
import { Authenticator } from './auth/authenticator.js';
import { isLoopback } from './auth/local-request.js';
import { LAST_REPLIES, sendJson } from './common/http.js';
import { boundOnceWritten } from './common/unread-replies.js';
import { TaskRecovery } from './tasks/engine/task-recovery.js';

const NOT_LOCAL = 'Forbidden: without keys, Signalbox answers only connections from its own machine. Set apiKey.';

/** Does for Signalbox's routes what the standalone server does by owning its socket. The host's routes never pass here. */
@Injectable()
export class Embedding implements BeforeApplicationShutdown {
  private readonly open = new Set<ServerResponse>();

  constructor(
    private readonly authenticator: Authenticator,
    private readonly recovery: TaskRecovery,
  ) {}

  /** The host may listen anywhere, and anyone can write `Host: localhost`. */
  readonly middleware = (request: IncomingMessage, response: ServerResponse, next: () => void): void => {
    if (this.authenticator.keyless && !isLoopback(request.socket.remoteAddress ?? '')) {
      return sendJson(response, 403, { error: NOT_LOCAL });
    }
    boundOnceWritten(response);
    if (!response.closed) this.open.add(response.once('close', () => this.open.delete(response)));
    next();
  };

  /** Nest closes its server next, which waits for every open response. */
  async beforeApplicationShutdown(): Promise<void> {
    await this.recovery.drain();
    const signal = AbortSignal.timeout(LAST_REPLIES);
    await Promise.all([...this.open].map((response) => finished(response, { signal }).catch(() => response.destroy())));
  }
}

/** The controllers of a module and of all that it imports. */
export function controllersIn(entry: Type | DynamicModule): Type[] {
  const dynamic = 'module' in entry ? entry : { module: entry };
  const listed = (key: 'imports' | 'controllers') =>
    [Reflect.getMetadata(key, dynamic.module) ?? [], dynamic[key] ?? []].flat() as Type[];
  return [...new Set([...listed('controllers'), ...listed('imports').flatMap(controllersIn)])];
}
