import type { Context, Span } from '@opentelemetry/api';

/** The request that a turn of a task came from. */
export interface Origin {
  requestId: string;
  /** Undefined when tracing is off. */
  parent: Context | undefined;
  /** The caller's header, unchecked. */
  traceparent: unknown;
}

/** What ties a turn's log lines and spans together. */
export interface Trail {
  /** Undefined for a turn that no request started, as after a restart. */
  requestId: string | undefined;
  span: Span | undefined;
  traceparent: Origin['traceparent'];
  startedAt: number;
}

export function idsOf(taskId: string, trail: Trail | undefined) {
  return { taskId, requestId: trail?.requestId, traceId: trail?.span?.spanContext().traceId };
}
