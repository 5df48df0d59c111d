import { Injectable } from '@nestjs/common';
import { Figures } from './figures.js';
import { Log } from './log.js';
import { Tracing } from './tracing.js';
import { idsOf, type Origin, type Trail } from './trail.js';

interface ObservedTask {
  id: string;
  skill: string;
  owner: string;
}

/** Counts, logs and traces the turns of tasks. */
@Injectable()
export class TaskObserver {
  constructor(
    private readonly figures: Figures,
    private readonly tracing: Tracing,
    private readonly log: Log,
  ) {}

  began({ id, skill, owner }: ObservedTask, origin: Origin | undefined): Trail {
    this.figures.runningTasks++;
    const requestId = origin?.requestId;
    const span = this.tracing.spans?.serve(
      `task ${skill}`,
      {
        'signalbox.task.id': id,
        'signalbox.skill': skill,
        'signalbox.caller': owner,
        'signalbox.request.id': requestId,
      },
      origin?.parent,
    );
    return { requestId, span, traceparent: origin?.traceparent, startedAt: performance.now() };
  }

  /**
   * Without a trail, no skill was running. The state `working` means that the run was given up and the task was not.
   * A `cause` is in the server's or an admin's words, never the caller's.
   */
  ended({ id, skill, owner }: ObservedTask, state: string, trail: Trail | undefined, cause: string | undefined): void {
    const figures = this.figures.ofSkill(skill);
    const duration = trail && performance.now() - trail.startedAt;
    if (state !== 'working') figures.states.add(state);
    if (duration !== undefined) {
      this.figures.runningTasks--;
      figures.duration.observe(duration);
    }
    if (trail?.span) {
      this.tracing.spans?.end(trail.span, { 'signalbox.task.state': state }, state === 'failed' ? state : undefined);
    }
    const unwanted = state === 'failed' || state === 'rejected';
    if (!unwanted && !this.log.debugging) return;
    const durationMs = duration && Math.round(duration);
    const fields = { ...idsOf(id, trail), skill, caller: owner, durationMs, cause };
    this.log[unwanted ? 'warn' : 'debug'](`Task ${state}`, fields);
  }
}
