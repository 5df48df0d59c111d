import type { IncomingMessage, ServerResponse } from 'node:http';
import { Controller, Post, Req, Res, UseFilters, UseGuards } from '@nestjs/common';
import { filter, firstValueFrom } from 'rxjs';
import { ApiArea } from '../../agent-card/api-area.decorator.js';
import { assertMayUseSkill, assertStillValid, type Caller } from '../../auth/caller.js';
import { CurrentCaller, KeyGuard } from '../../auth/key.guard.js';
import { excerpt, invalidParams, RequestError, Unavailable } from '../../common/errors.js';
import { sendJson } from '../../common/http.js';
import { jsonSchemaOf } from '../../common/json-schema.js';
import { isJsonObject } from '../../common/json.js';
import { RequestErrorFilter } from '../../common/request-error.filter.js';
import { Config } from '../../config/config.js';
import { StoredSettings } from '../../database/stored-settings.js';
import { CONDUCTOR } from '../../delegation/conductor/fleet-skills.js';
import { Fleet } from '../../delegation/conductor/fleet.js';
import { ConductorOptions } from '../../delegation/conductor/options.js';
import { readSend } from '../../rpc/dialects/omniroute/params.js';
import { readJson } from '../../rpc/request-body.js';
import { textOf } from '../../skills/message.js';
import type { SendRequest } from '../../tasks/send-request.js';
import type { StatusUpdate, TaskUpdate } from '../../tasks/task-update.js';
import { TasksService } from '../../tasks/tasks.service.js';
import { RequestObserver } from '../../telemetry/request-observer.js';
import { Documented } from '../http/documented.js';
import { arrayOf, described, enumOf, shape, string } from '../http/schemas.js';
import { TASKS_AREA } from './tasks.controller.js';

@ApiArea(TASKS_AREA)
@Controller('api/a2a/tasks')
@UseGuards(KeyGuard)
@UseFilters(RequestErrorFilter)
export class DelegationController {
  constructor(
    private readonly tasks: TasksService,
    private readonly fleet: Fleet,
    private readonly settings: StoredSettings,
    private readonly observer: RequestObserver,
    private readonly config: Config,
  ) {}

  @Post()
  @Documented({
    summary: 'Delegate coding work to the Conductor fleet',
    description:
      'Answers once the hub has the job. `metadata.conductor.repo.url` is required, and the prompt is the last ' +
      "`user` message. If the hub refuses the job, the reply has the hub's status and the `task_id` of the failed task.",
    status: 201,
    bodySchema: shape(
      { messages: arrayOf(shape({ content: string }, { role: string })), metadata: jsonSchemaOf(ConductorOptions) },
      { skill: described(string, '`conductor`, which is the default, or a fleet skill on the agent card.') },
    ),
    example: {
      messages: [{ role: 'user', content: 'Fix the failing test' }],
      metadata: { conductor: { repo: { url: 'https://git.example/team/app.git' } } },
    },
    response: shape({
      conductor_task_id: described(string, "The hub's id for the job."),
      state: enumOf(['submitted']),
      task_id: described(string, 'The task that follows the job.'),
      note: string,
    }),
    errors: {
      400: 'A value is wrong, and `field` names it.',
      403: 'The key may not use the skill.',
      503: 'A2A is switched off, no hub is configured, or the hub gave no usable answer.',
    },
  })
  async delegate(
    @CurrentCaller() caller: Caller,
    @Req() request: IncomingMessage,
    @Res() response: ServerResponse,
  ): Promise<void> {
    if (!this.settings.get('a2aEnabled')) throw new RequestError('disabled', 'A2A endpoint is disabled');
    const update = await this.submit(caller, request).catch(withFieldsOfBody);
    const taskId = update.task.id;
    const { task_id: jobId, hub_status: hubStatus = 0 } = reportIn(update) ?? {};
    if (jobId !== undefined) {
      const note = `Follow it at GET /api/a2a/tasks/${taskId}`;
      return sendJson(response, 201, { conductor_task_id: jobId, state: 'submitted', task_id: taskId, note });
    }
    const error = textOf(update.status.message?.parts ?? []);
    const ownStatus = update.status.state === 'rejected' ? 400 : 503;
    sendJson(response, hubStatus >= 400 ? hubStatus : ownStatus, { error, task_id: taskId });
  }

  /** Resolves with the status that names the job, or that ends the task without one. */
  private async submit(caller: Caller, request: IncomingMessage): Promise<StatusUpdate> {
    const send = this.read(await readJson(request), caller);
    assertStillValid(caller);
    const updates = this.tasks.stream(caller, { ...send, origin: this.observer.originOf(request.headers) });
    return firstValueFrom(updates.pipe(filter(settlesSubmission)));
  }

  private read(body: unknown, caller: Caller): SendRequest {
    if (!isJsonObject(body)) throw invalidParams('body', 'must be a JSON object');
    const { skill = CONDUCTOR, messages, metadata } = readSend(body).request;
    const unknown = invalidParams('skill', `must be conductor or a fleet skill on the card, not ${excerpt(skill)}`);
    const named = this.fleet.named(skill);
    if (!named) throw unknown;
    assertMayUseSkill(caller, skill);
    named.parseOptions(metadata, caller);
    if (!this.config.conductorHub)
      throw new RequestError('unavailable', 'No Conductor hub is configured. Set CONDUCTOR_HUB_URL.');
    if (this.fleet.offered.some(({ id }) => id === skill)) return { skill, messages, metadata };
    if (this.fleet.known) throw unknown;
    throw new Unavailable('The Conductor hub has not listed its fleet');
  }
}

function reportIn({ status }: StatusUpdate) {
  return status.metadata?.conductor as { task_id?: string; hub_status?: number } | undefined;
}

function settlesSubmission(update: TaskUpdate): update is StatusUpdate {
  return update.type === 'status' && (update.final || reportIn(update) !== undefined);
}

/** The body is what JSON-RPC calls `params`. */
function withFieldsOfBody(error: unknown): never {
  if (!(error instanceof RequestError) || !error.details.field?.startsWith('params.')) throw error;
  const field = error.details.field.replace('params.', '');
  throw new RequestError(error.kind, error.message.replace(error.details.field, field), { field });
}
