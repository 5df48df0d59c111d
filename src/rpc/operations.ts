import type { IncomingHttpHeaders } from 'node:http';
import { Injectable } from '@nestjs/common';
import { defer, map, type Observable, switchMap } from 'rxjs';
import { AgentCardService } from '../agent-card/agent-card.service.js';
import { PublicAddress } from '../agent-card/public-address.js';
import { describeExtensions } from '../agent-card/extensions.js';
import { Authenticator } from '../auth/authenticator.js';
import { assertStillValid, type Caller } from '../auth/caller.js';
import { Tickets } from '../auth/tickets.js';
import { excerpt, invalidParams, RequestError } from '../common/errors.js';
import { Config } from '../config/config.js';
import { StoredSettings } from '../database/stored-settings.js';
import { PushConfigs } from '../push/push-configs.js';
import type { SseEvent } from '../streaming/sse-connection.js';
import { SseStreams } from '../streaming/sse-streams.js';
import { parsePosition } from '../tasks/engine/log-cursor.js';
import type { Backpressure } from '../tasks/engine/task-feed.js';
import type { SendRequest } from '../tasks/send-request.js';
import type { TaskUpdate } from '../tasks/task-update.js';
import { type StreamOptions, TasksService } from '../tasks/tasks.service.js';
import { oversee } from '../tasks/viewer.js';
import { RequestObserver } from '../telemetry/request-observer.js';
import type { CallContext, StreamCall, UnaryCall } from './call.js';
import { FrameWriter } from './frame-writer.js';

const SUPPORTED_VERSIONS = ['1.0', '0.3'];

/** Carries out decoded calls, the same for every dialect and binding. */
@Injectable()
export class Operations {
  private readonly extensions: string[];

  constructor(
    private readonly tasks: TasksService,
    private readonly push: PushConfigs,
    private readonly streams: SseStreams,
    private readonly authenticator: Authenticator,
    private readonly tickets: Tickets,
    private readonly cards: AgentCardService,
    private readonly address: PublicAddress,
    private readonly settings: StoredSettings,
    readonly observer: RequestObserver,
    config: Config,
  ) {
    this.extensions = describeExtensions(config.tasks.deduplicate).map(({ uri }) => uri);
  }

  /** Checks that calls are being taken in this version, and reads what the headers say of one. */
  begin(version: string | undefined, headers: IncomingHttpHeaders): CallContext {
    if (!this.settings.get('a2aEnabled')) throw new RequestError('disabled', 'A2A endpoint is disabled');
    if (version !== undefined && !SUPPORTED_VERSIONS.includes(version)) {
      const message = `A2A version ${excerpt(version)} is not supported; use ${SUPPORTED_VERSIONS.join(' or ')}`;
      throw new RequestError('version_not_supported', message);
    }
    const asked = (headers['a2a-extensions'] ?? headers['x-a2a-extensions'])?.toString().split(',');
    return {
      extensions: asked ? this.extensions.filter((uri) => asked.some((given) => given.trim() === uri)) : [],
      lastEventId: headers['last-event-id']?.toString() || undefined,
      wantsStream: headers.accept?.includes('text/event-stream'),
      origin: this.observer.originOf(headers),
      host: headers.host,
      skill: undefined,
      management: undefined,
      left: undefined,
    };
  }

  async run(caller: Caller, call: UnaryCall, context: CallContext): Promise<unknown> {
    assertStillValid(caller);
    const viewer = context.management ? oversee(caller) : caller;
    switch (call.operation) {
      case 'send': {
        const request = call.push ? await this.push.attach(caller, call.request, call.push) : call.request;
        return call.encode(await this.tasks.send(caller, bound(request, context), call.blocking, context.left));
      }
      case 'get':
        return call.encode(await this.tasks.get(viewer, call.id));
      case 'cancel':
        return call.encode(await this.tasks.cancel(viewer, call.id));
      case 'list':
        return call.encode(await this.tasks.list(viewer, call.filter, call.page));
      case 'setPush':
        return call.encode(await this.push.set(caller, call.taskId, call.config));
      case 'getPush':
        return call.encode(await this.push.get(caller, call.taskId, call.id));
      case 'listPush':
        return call.encode(await this.push.list(caller, call.taskId));
      case 'deletePush':
        await this.push.delete(caller, call.taskId, call.id);
        return call.encode();
      case 'update':
        if (caller.role !== 'admin')
          throw new RequestError('forbidden', 'Forbidden: only an admin key may update a task');
        return call.encode(await this.tasks.update(viewer, call.id, call.update));
      case 'stats': {
        const activeStreams = viewer.id === undefined ? this.streams.active : this.tasks.streamsOf(viewer.id);
        return call.encode({ ...(await this.tasks.stats(viewer)), activeStreams });
      }
      case 'extendedCard':
        return this.cards.extendedCard(caller, call.version, this.address.baseUrlFor(context.host), context.skill);
      case 'ticket':
        return call.encode(this.tickets.issue(caller));
    }
  }

  stream(caller: Caller, call: StreamCall, context: CallContext, paused: Backpressure): Observable<TaskUpdate> {
    const after = context.lastEventId === undefined ? undefined : parsePosition(context.lastEventId);
    if (context.lastEventId !== undefined && !after) throw invalidParams('Last-Event-ID', 'must be the id of an event');
    const updates =
      call.operation === 'stream'
        ? this.sendAndFollow(caller, call, context, { paused, after, cancelOnLeave: call.cancelOnLeave })
        : this.tasks.subscribe(caller, call.id, { paused, after });
    return updates.pipe(this.authenticator.whileValid(caller));
  }

  /** The stream as Server-Sent Events. `wrap` puts what the call has encoded into the binding's own frame. */
  events(
    caller: Caller,
    call: StreamCall,
    context: CallContext,
    wrap: (payload: unknown) => unknown,
    idOf = ownId,
  ): (paused: Backpressure) => Observable<SseEvent> {
    const frames = new FrameWriter((update) => {
      const payload = call.encode(update);
      return payload === undefined ? undefined : wrap(payload);
    });
    const toEvent = (update: TaskUpdate) => ({ id: idOf(update), json: frames.jsonOf(update) });
    return (paused) => defer(() => this.stream(caller, call, context, paused)).pipe(map(toEvent));
  }

  /** Anything unexpected is logged, and the caller learns only that it happened. */
  toRequestError(error: unknown, headers: IncomingHttpHeaders): RequestError {
    this.observer.failed(error, headers);
    return error instanceof RequestError ? error : new RequestError('internal', 'Internal error');
  }

  private sendAndFollow(
    caller: Caller,
    { request, push }: Extract<StreamCall, { operation: 'stream' }>,
    context: CallContext,
    options: StreamOptions,
  ): Observable<TaskUpdate> {
    const send = (ready: SendRequest) => this.tasks.stream(caller, bound(ready, context), options);
    return push ? defer(() => this.push.attach(caller, request, push)).pipe(switchMap(send)) : send(request);
  }
}

function ownId({ id }: TaskUpdate): string {
  return id;
}

function bound(request: SendRequest, { skill, origin }: CallContext): SendRequest {
  request.origin = origin;
  return skill === undefined ? request : { ...request, skill };
}
