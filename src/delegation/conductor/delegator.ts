import { Injectable } from '@nestjs/common';
import { type Caller, mayUseSkill } from '../../auth/caller.js';
import { invalidParams } from '../../common/errors.js';
import { textOf } from '../../skills/message.js';
import { complete, SkillError, type SkillOutcome } from '../../skills/outcome.js';
import type { SkillContext, SkillHandler, SkillRequest } from '../../skills/skill.js';
import { TasksService } from '../../tasks/tasks.service.js';
import { specialtyOf } from './fleet-skills.js';
import { type Job, JobStore } from './job-store.js';
import { JobWatch } from './job-watch.js';
import type { ConductorOptions } from './options.js';
import { hasEnded, type JobOrder } from './protocol.js';
import { Submissions } from './submissions.js';

/** Owns the tasks of jobs that others started. No key or token can have an id with this issuer. */
export const HUB_OWNER = 'conductor:hub';

/** What every fleet skill does: sends a job to the hub, and follows it to its end. */
@Injectable()
export class Delegator {
  constructor(
    private readonly submissions: Submissions,
    private readonly store: JobStore,
    private readonly watch: JobWatch,
    private readonly tasks: TasksService,
  ) {}

  handlerFor(skillId: string): SkillHandler<ConductorOptions> {
    return { check: requireRepository, run: (request, task) => this.run(skillId, request, task) };
  }

  private async run(
    skillId: string,
    request: SkillRequest<ConductorOptions>,
    task: SkillContext,
  ): Promise<SkillOutcome> {
    // The wait lasts as long as the run. The mirror ends a job that the hub has lost.
    task.waitOn(() => undefined);
    const id =
      (await this.store.idOfTask(task.id)) ?? (await this.submissions.submit(task, orderFor(skillId, request, task)));
    const { state, details } = await this.follow(id, task);
    const { summary, branch, error } = details;
    if (summary !== undefined || branch !== undefined) {
      const text = [summary, branch && `Branch: ${branch}`].filter(Boolean).join('\n\n');
      task.emitText(text, { artifactId: 'result', name: 'Result', last: true });
      if (task.accepts('application/json'))
        task.emitData({ summary, branch }, { artifactId: 'manifest', name: 'Manifest', last: true });
    }
    if (state === 'failed') throw new SkillError(error ?? 'The job failed on the Conductor hub');
    // No outcome cancels a task. This ends the run, so what follows is dropped.
    if (state === 'canceled')
      await this.tasks.update(task.caller, task.id, { state, message: 'Cancelled on the Conductor hub', parts: [] });
    return complete();
  }

  /** Reports each change of the job, and resolves with its last state. */
  private async follow(id: string, task: SkillContext): Promise<Job> {
    const report = ({ state, details }: Pick<Job, 'state' | 'details'>) =>
      task.report({ conductor: { task_id: id, state, ...details } });
    if (task.checkpoint === undefined) {
      report({ state: 'submitted', details: {} });
      task.progress(`The Conductor hub has the job as ${id}`);
      await task.saveCheckpoint(id);
    }
    // A later run may be watching the job by now.
    task.signal.throwIfAborted();
    return new Promise((resolve, reject) => {
      const leave = this.watch.watch(id, (job) => {
        const before = JSON.stringify(task.metadata.conductor);
        report(job);
        if (hasEnded(job.state)) resolve(job);
        else if (JSON.stringify(task.metadata.conductor) !== before) task.progress(progressOf(job));
      });
      task.waitOn(() => {
        leave();
        reject(new SkillError('The run is over'));
      });
    });
  }
}

/** The hub's events do not say which repository another's job works on. */
function requireRepository({ conductor }: ConductorOptions, caller: Caller): void {
  if (!conductor?.repo && caller.id !== HUB_OWNER)
    throw invalidParams('params.metadata.conductor.repo.url', 'is required, as the fleet works on git repositories');
}

function orderFor(skillId: string, { message, options }: SkillRequest<ConductorOptions>, task: SkillContext): JobOrder {
  // The task may have waited, for a node with room or through a restart.
  if (!options.conductor?.repo || !mayUseSkill(task.caller, skillId))
    throw new SkillError('The task cannot go on, as its caller no longer has access');
  const { repo, mode, model } = options.conductor;
  const { cli = options.conductor.cli, skill } = specialtyOf(skillId) ?? {};
  const sent = task.history.slice(0, task.history.indexOf(message) + 1);
  const prompt = textOf((sent.findLast(({ role }) => role === 'user') ?? message).parts);
  if (prompt.trim() === '') throw new SkillError('The message has no text to give the fleet', 'rejected');
  return {
    repo: { url: repo.url, base_ref: repo.base_ref },
    // The hub takes no requirement for a skill.
    spec: { prompt: skill === undefined ? prompt : `Use the skill "${skill}".\n\n${prompt}` },
    mode,
    requirements: (cli ?? model) === undefined ? undefined : { cli, model },
  };
}

function progressOf({ state, details }: Job): string {
  if (details.input_required) return 'The job waits for input on the Conductor hub';
  if (state === 'submitted') return 'The job waits for a runner';
  return details.runner === undefined ? 'The job is running' : `The job is running on ${details.runner}`;
}
