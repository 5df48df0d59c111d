import { Injectable } from '@nestjs/common';
import type { Caller } from '../../auth/caller.js';
import { Keys } from '../../auth/keys.js';
import { excerpt, messageOf } from '../../common/errors.js';
import { TurnoverMap } from '../../common/turnover-map.js';
import { Config } from '../../config/config.js';
import { Secrets } from '../../config/secrets.js';
import { type Message, textOf } from '../../skills/message.js';
import { SkillError, type SkillOutcome } from '../../skills/outcome.js';
import type { RegisteredSkill } from '../../skills/registered-skill.js';
import type { SkillContext } from '../../skills/skill.js';
import { Log } from '../../telemetry/log.js';
import { TaskObserver } from '../../telemetry/task-observer.js';
import { idsOf, type Origin } from '../../telemetry/trail.js';
import { RelatedTasks } from '../store/related-tasks.js';
import type { TaskInput } from '../task-event.js';
import { isActive, isTerminal, type TaskState } from '../task-state.js';
import { requestMetadataOf } from '../task.js';
import { agentMessage, type Family, SkillRun } from './skill-run.js';
import type { StatusDetails, TaskJournal } from './task-journal.js';
import { TaskSlots } from './task-slots.js';

export interface Turn {
  skill: RegisteredSkill;
  caller: Caller;
  options: object;
  blocking: boolean;
  opensContext?: boolean;
  origin?: Origin;
  parent?: SkillContext;
}

const REVOKED = 'Cancelled because its key was revoked';

export const PARENT_ENDED = 'Cancelled because its parent task is no longer running';

const EXPIRY_CAUSES: Partial<Record<TaskState, string>> = {
  submitted: 'no node had room for it within its TTL',
  working: 'the skill produced nothing within its TTL',
};

const OUTCOME_STATES: readonly unknown[] = ['completed', 'rejected', 'input-required', 'auth-required'];

/** Runs skills, and ends their runs. A run ends when its task leaves `working`, whether or not the skill returns. */
@Injectable()
export class TaskRunner {
  /** It sets itself here: it starts tasks, so it cannot be injected into what runs them. */
  family!: Family;
  private readonly runs = new TurnoverMap<string, { run: SkillRun; leave: () => void }>();
  private onIdle: (() => void) | undefined;

  constructor(
    private readonly related: RelatedTasks,
    private readonly slots: TaskSlots,
    private readonly keys: Keys,
    private readonly config: Config,
    private readonly secrets: Secrets,
    private readonly log: Log,
    private readonly observer: TaskObserver,
  ) {
    keys.changed.subscribe(({ caller, revokedAt }) => {
      for (const journal of revokedAt === null ? [] : this.running)
        if (journal.record.owner === caller.id) this.stop(journal, 'canceled', REVOKED);
    });
  }

  get running(): TaskJournal[] {
    return this.runs.values().map(({ run }) => run.journal);
  }

  runOf(id: string): SkillContext | undefined {
    return this.runs.get(id)?.run;
  }

  ttlOf(skill: RegisteredSkill): number {
    return Math.max(this.config.tasks.ttl, skill.ttl);
  }

  /** Runs the task's current turn, whose start must be committed. */
  start(journal: TaskJournal, { skill, caller, options, blocking, opensContext, origin, parent }: Turn): void {
    if (journal.state !== 'working' || journal.abandoned) return;
    if (this.keys.ofCaller(caller.id)?.revokedAt) return this.stop(journal, 'canceled', REVOKED);
    const statuses = journal.events.filter((event) => event.type === 'status');
    const turns = statuses.filter(({ input }) => input);
    const { messages, acceptedOutputModes } = turns.at(-1)?.input as TaskInput;
    const run = new SkillRun(journal, {
      caller,
      blocking,
      acceptedOutputModes,
      opensContext,
      related: this.related,
      trail: this.observer.began(journal.record, origin),
      resumed: turns.length > 1 || statuses.some(({ restarted }) => restarted),
      turn: turns.length,
      options,
      parent,
      family: this.family,
      ttl: this.ttlOf(skill),
      artifactId: turns.length === 1 ? 'answer' : `answer-${turns.length}`,
      fail: (reason) => this.stop(journal, 'failed', reason),
    });
    this.track(run);
    if (parent) this.family.adopt(parent, run);
    if (run.aborted) return;
    const message = messages.at(-1) as Message;
    const request = { message, text: textOf(message.parts), options, metadata: requestMetadataOf(journal.events) };
    void this.execute(run, () => skill.handler.run(request, run));
  }

  /** Sets the task working, and starts the turn once that is stored, even if it takes the journal several tries. */
  begin(journal: TaskJournal, turn: Turn, details?: StatusDetails): void {
    journal.move('working', details);
    journal.setExpiry(Date.now() + this.ttlOf(turn.skill));
    const count = journal.events.length;
    this.slots.take(turn.caller);
    const listener = {
      changed: () => {
        if (journal.visible < count && !journal.abandoned) return;
        journal.listeners.delete(listener);
        this.slots.free(turn.caller);
        this.start(journal, turn);
      },
      failed: () => listener.changed(),
    };
    journal.listeners.add(listener);
  }

  /** Ends a task from outside its skill. The commit is under way on return. */
  stop(journal: TaskJournal, state: TaskState, reason: string, order?: string): void {
    this.end(journal, state, { ...saying(reason), order }, reason);
  }

  /** Ends the run but leaves the task working, for the next start to pick up. */
  suspend(journal: TaskJournal): void {
    this.end(journal, 'working', {});
  }

  expireIfOverdue(journal: TaskJournal): void {
    if (isTerminal(journal.state) || journal.runsElsewhere) return;
    this.runs.get(journal.record.id)?.run.renew();
    if (journal.record.expiresAt > Date.now()) return;
    this.stop(journal, 'failed', `Task expired: ${EXPIRY_CAUSES[journal.state] ?? 'no answer came in time'}`);
  }

  /** Resolves when no skill is running, or after `timeout` milliseconds. */
  async idle(timeout: number): Promise<void> {
    if (this.runs.size === 0) return;
    let timer: NodeJS.Timeout | undefined;
    await new Promise<void>((resolve) => {
      this.onIdle = resolve;
      timer = setTimeout(resolve, timeout);
    });
    clearTimeout(timer);
  }

  private track(run: SkillRun): void {
    const { journal } = run;
    const listener = {
      changed: () => undefined,
      failed: () => void (journal.abandoned && this.abortRun(journal, 'working')),
    };
    const leave = () => {
      journal.listeners.delete(listener);
      journal.release();
      this.slots.free(run.caller);
    };
    this.slots.take(run.caller);
    journal.hold();
    journal.listeners.add(listener);
    this.runs.set(run.id, { run, leave });
  }

  private async execute(run: SkillRun, work: () => Promise<SkillOutcome> | SkillOutcome): Promise<void> {
    try {
      const outcome = (await work()) as SkillOutcome | undefined;
      if (run.aborted) return;
      if (!outcome || !OUTCOME_STATES.includes(outcome.state)) {
        throw new TypeError('The skill returned no outcome; return complete(), reject(), askForInput() or reply()');
      }
      const details = run.conclude(outcome);
      if (this.runs.get(run.id)?.run === run) this.end(run.journal, outcome.state, details);
    } catch (error) {
      if (run.aborted) return;
      const expected = error instanceof SkillError;
      if (!expected)
        this.log.error('A skill threw', { ...idsOf(run.id, run.trail), skill: run.journal.record.skill, error });
      const reason = excerpt(this.secrets.redact(messageOf(error)), 2000);
      // These words may quote the prompt, so they are not logged as the cause.
      this.end(run.journal, expected ? error.state : 'failed', saying(reason));
    }
  }

  private end(journal: TaskJournal, state: TaskState, { message, bare, order }: StatusDetails, cause?: string): void {
    // Whoever ends many tasks in a row comes to children that have just ended with their parent.
    if (isTerminal(journal.state)) return;
    journal.hold();
    journal.move(state, { message, bare, order, metadata: this.abortRun(journal, state, cause) });
    if (!isActive(state) && !isTerminal(state)) journal.setExpiry(Date.now() + this.config.tasks.inputTtl);
    journal.flush();
    journal.release();
  }

  private abortRun({ record }: TaskJournal, state: TaskState, cause?: string): StatusDetails['metadata'] {
    const running = this.runs.get(record.id);
    this.observer.ended(record, state, running?.run.trail, cause);
    if (!running) return undefined;
    this.runs.delete(record.id);
    const metadata = running.run.abort(state, (error) =>
      this.log.error('A skill threw on abort', { taskId: record.id, error }),
    );
    running.leave();
    if (this.runs.size === 0) this.onIdle?.();
    return metadata;
  }
}

function saying(text: string): StatusDetails {
  return { message: agentMessage([{ kind: 'text', text }]) };
}
