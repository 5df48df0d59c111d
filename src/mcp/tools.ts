import type { CallToolResult, Tool } from '@modelcontextprotocol/sdk/types.js';
import { Injectable } from '@nestjs/common';
import { concatMap, filter, lastValueFrom, type Observable, takeUntil, tap } from 'rxjs';
import { Authenticator } from '../auth/authenticator.js';
import { type Caller, mayUseSkill } from '../auth/caller.js';
import { excerpt, invalidParams, RequestError, type RequestErrorKind } from '../common/errors.js';
import type { JsonObject } from '../common/json.js';
import { Config } from '../config/config.js';
import type { RegisteredSkill } from '../skills/registered-skill.js';
import { SkillRegistry } from '../skills/skill-registry.js';
import { TaskRecovery } from '../tasks/engine/task-recovery.js';
import type { SendRequest } from '../tasks/send-request.js';
import type { Task } from '../tasks/task.js';
import { TasksService } from '../tasks/tasks.service.js';
import { Figures } from '../telemetry/figures.js';
import { Cancellations } from './cancellations.js';
import type { Exchange } from './exchange.js';
import { EXPLAIN_ROUTE, ExplainRoute } from './explain-route.js';
import type { Progress } from './progress.js';
import { inArgumentTerms, sendOf, toolOf } from './tool-definitions.js';
import { errorResult, resultOf } from './tool-results.js';

/** What a model can put right by calling again. MCP wants these as tool errors, which the model gets to read. */
const CORRECTABLE: readonly RequestErrorKind[] = [
  'invalid_params',
  'content_type_not_supported',
  'task_not_found',
  'unsupported_operation',
];

/** A caller who follows the call as a stream. */
interface Watcher {
  progress: Progress;
  left: Observable<void>;
}

/** A call that was just cut off would be sent again, and its work done twice. */
class OutlivesServer extends Error {
  constructor(id: string) {
    super(`The server is stopping, and task ${id} will go on. Do not call again: A2A's GetTask will have its result.`);
  }
}

/** The skills as tools. */
@Injectable()
export class Tools {
  private readonly definitions = new WeakMap<RegisteredSkill, Tool>();
  /** By task: how to end the call that waits for it. */
  private readonly waiting = new Map<string, (error: Error) => void>();

  constructor(
    private readonly skills: SkillRegistry,
    private readonly tasks: TasksService,
    private readonly explainRoute: ExplainRoute,
    private readonly cancellations: Cancellations,
    private readonly authenticator: Authenticator,
    private readonly figures: Figures,
    private readonly config: Config,
    recovery: TaskRecovery,
  ) {
    recovery.suspended.subscribe((id) => this.waiting.get(id)?.(new OutlivesServer(id)));
  }

  list(caller: Caller): Tool[] {
    const skills = this.skills.all().filter(({ id }) => mayUseSkill(caller, id) && id !== EXPLAIN_ROUTE.name);
    return [...skills.map((skill) => this.definitionOf(skill)), EXPLAIN_ROUTE];
  }

  /** Gives undefined if nobody waits for the result, because the caller cancelled or left. */
  async call(
    exchange: Exchange,
    name: string,
    given: JsonObject,
    watcher?: Watcher,
  ): Promise<CallToolResult | undefined> {
    try {
      if (name === EXPLAIN_ROUTE.name) return await this.explainRoute.call(exchange.caller, given);
      const task = await this.run(exchange, name, given, watcher);
      return task && !this.cancellations.wasCancelled(exchange, task) ? resultOf(task) : undefined;
    } catch (error) {
      if (error instanceof OutlivesServer) return errorResult(error.message);
      if (!(error instanceof RequestError) || !CORRECTABLE.includes(error.kind)) throw error;
      this.figures.refusals.add(error.kind);
      return errorResult(inArgumentTerms(error.message));
    }
  }

  private definitionOf(skill: RegisteredSkill): Tool {
    const tool = this.definitions.get(skill) ?? toolOf(skill);
    this.definitions.set(skill, tool);
    return tool;
  }

  private async run(exchange: Exchange, name: string, given: JsonObject, watcher?: Watcher): Promise<Task | undefined> {
    const { caller, origin } = exchange;
    const skill = this.skills.find(name);
    if (!skill) throw new RequestError('unknown_skill', `Unknown tool: ${excerpt(name)}`);
    const request = sendOf(skill, given);
    request.origin = origin;
    if (request.taskId !== undefined) {
      const { skill: asker } = await this.tasks.get(caller, request.taskId);
      if (asker !== name) throw invalidParams('task_id', `names a task of the tool ${asker}`);
    }
    return this.send(exchange, request, watcher);
  }

  /** Waits for the end of the turn, unless a stop leaves the task for another server to finish. */
  private send(exchange: Exchange, request: SendRequest, watcher?: Watcher): Promise<Task | undefined> {
    const record = this.cancellations.recordOf(exchange);
    let taskId = '';
    return new Promise<Task | undefined>((resolve, reject) => {
      request.alongside = (task, lastEvent) => {
        if (!this.waiting.has(task.id)) this.waiting.set((taskId = task.id), reject);
        return record?.(task, lastEvent) ?? [];
      };
      const ending = watcher ? this.follow(exchange, request, watcher) : this.tasks.send(exchange.caller, request);
      ending.then(resolve, reject);
    }).finally(() => this.waiting.delete(taskId));
  }

  /** A caller that leaves does not cancel: in MCP only `notifications/cancelled` does. */
  private follow({ caller, paused }: Exchange, request: SendRequest, watcher: Watcher): Promise<Task | undefined> {
    const { progress, left } = watcher;
    const heartbeat = setInterval(() => !paused?.value && progress.repeat(), this.config.streams.heartbeat);
    const ending = this.tasks.stream(caller, request, { paused }).pipe(
      tap((update) => progress.hear(update)),
      filter((update) => update.type === 'status' && update.final),
      concatMap(({ task }) => this.tasks.get(caller, task.id)),
      this.authenticator.whileValid(caller),
      takeUntil(left),
    );
    return lastValueFrom(ending, { defaultValue: undefined }).finally(() => clearInterval(heartbeat));
  }
}
