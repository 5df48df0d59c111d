import type { IncomingMessage, ServerResponse } from 'node:http';
import { Injectable } from '@nestjs/common';
import { Authenticator } from '../auth/authenticator.js';
import { Tickets } from '../auth/tickets.js';
import { invalidParams, RequestError } from '../common/errors.js';
import { TasksService } from '../tasks/tasks.service.js';
import type { Call, CallContext } from './call.js';
import { createTask, streamFrame, taskApi } from './dialects/task-api/dialect.js';
import { type Exchange, JsonRpcHandler } from './json-rpc-handler.js';
import { Operations } from './operations.js';

const NUMERIC_OPTIONS = ['budget', 'max_tokens', 'temperature'];

/**
 * `GET /api/a2a`, for a browser's `EventSource`, which can set no header and repeats its request whenever a stream
 * ends. Each event's id therefore names its task, and a ticket starts one task at most.
 */
@Injectable()
export class EventSourceHandler {
  constructor(
    private readonly authenticator: Authenticator,
    private readonly tickets: Tickets,
    private readonly operations: Operations,
    private readonly tasks: TasksService,
    private readonly rpc: JsonRpcHandler,
  ) {}

  /** Never rejects. */
  async handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const exchange: Exchange = { request, response, dialect: taskApi, id: null };
    try {
      const {
        ticket: given,
        method,
        ...query
      } = Object.fromEntries(new URLSearchParams(request.url?.replace(/^[^?]*/, '')));
      this.authenticator.admit(request.headers);
      const ticket = given === undefined ? undefined : await this.tickets.read(given);
      const caller = ticket?.caller ?? (await this.authenticator.authenticate(request.headers));
      const context = this.operations.begin(undefined, request.headers);
      if (method !== 'task.create' || request.method !== 'GET')
        throw new RequestError('method_not_found', 'Method not found: GET offers only task.create');
      // No link, image or prefetch asks for this type, so none can start a task.
      if (!context.wantsStream)
        throw new RequestError('invalid_request', 'Invalid request: send Accept: text/event-stream');

      const [namedTask, position] = context.lastEventId?.split(':') ?? [];
      const taskId = ticket ? await this.tasks.startedBy(caller, ticket.id) : namedTask;
      if (namedTask !== undefined && namedTask !== taskId)
        throw invalidParams('Last-Event-ID', "must be from this ticket's task");
      if (taskId === undefined) ticket?.assertFresh();
      const call: Call =
        taskId === undefined || (ticket && position === undefined)
          ? firstCall(query, context, ticket?.id)
          : { operation: 'subscribe', id: taskId, encode: streamFrame };
      context.lastEventId = namedTask === undefined ? undefined : (position ?? '');
      await this.rpc.answer(exchange, caller, call, context, (update) => `${update.task.id}:${update.id}`);
    } catch (error) {
      this.rpc.fail(exchange, error);
    }
  }
}

/** Every parameter but `skill` and `message` is an option. */
function firstCall(
  { skill, message, ...options }: Record<string, string>,
  context: CallContext,
  retryKey?: string,
): Call {
  if (!message) throw invalidParams('message', 'is required');
  const metadata = Object.fromEntries(
    Object.entries(options).map(([name, value]) => [
      name,
      NUMERIC_OPTIONS.includes(name) && value.trim() ? Number(value) : value,
    ]),
  );
  const call = createTask({ skill, messages: [{ content: message }], metadata }, context);
  if (call.operation === 'stream') call.request.retryKey = retryKey;
  return call;
}
