import type { IncomingHttpHeaders } from 'node:http';
import { Injectable } from '@nestjs/common';
import { RequestError, Unavailable } from '../common/errors.js';
import { HTTP_STATUS } from '../common/http.js';
import { requestIdOf } from '../common/request-id.js';
import { Figures } from './figures.js';
import { Log } from './log.js';
import { Tracing } from './tracing.js';
import type { Origin } from './trail.js';

/** Refusals that the server chose, as against a caller's mistakes. */
const BY_POLICY = [401, 403, 429, 503];

/** Hears of the calls at every door. */
@Injectable()
export class RequestObserver {
  constructor(
    private readonly figures: Figures,
    private readonly tracing: Tracing,
    private readonly log: Log,
  ) {}

  originOf(headers: IncomingHttpHeaders): Origin {
    return {
      requestId: requestIdOf(headers),
      parent: this.tracing.spans?.parentIn(headers),
      traceparent: headers.traceparent,
    };
  }

  /** A refusal's text is left out, because it can quote the request, unless it says what is wrong with the server. */
  failed(error: unknown, headers: IncomingHttpHeaders): void {
    const requestId = requestIdOf(headers);
    const kind = error instanceof RequestError ? error.kind : 'internal';
    // That is one dialect's way to return a failed task, which has been counted as a task.
    if (kind === 'task_failed') return;
    this.figures.refusals.add(kind);
    if (!(error instanceof RequestError)) return this.log.error('A call failed unexpectedly', { requestId, error });
    const reason = error instanceof Unavailable ? error.message : undefined;
    this.log[BY_POLICY.includes(HTTP_STATUS[kind]) ? 'warn' : 'debug'](`Refused a call: ${kind}`, {
      requestId,
      reason,
    });
  }

  /** Gives the function to call when the stream closes. */
  grpcStreamOpened(): () => void {
    this.figures.grpcStreams++;
    return () => void this.figures.grpcStreams--;
  }
}
