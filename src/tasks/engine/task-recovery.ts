import { type BeforeApplicationShutdown, Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Subject } from 'rxjs';
import { Authenticator } from '../../auth/authenticator.js';
import { callerWith, mayUseSkill } from '../../auth/caller.js';
import { Cluster } from '../../cluster/cluster.js';
import { LockBusy } from '../../cluster/locks.js';
import { messageOf } from '../../common/errors.js';
import { MINUTE } from '../../common/time-units.js';
import { Config } from '../../config/config.js';
import { Database } from '../../database/database.js';
import { SkillRegistry } from '../../skills/skill-registry.js';
import { Log } from '../../telemetry/log.js';
import { TaskStore } from '../store/task-store.js';
import { inputOf, parentIdOf } from '../task-event.js';
import { requestMetadataOf } from '../task.js';
import { OpenTasks } from './open-tasks.js';
import { agentMessage } from './skill-run.js';
import type { TaskJournal } from './task-journal.js';
import { PARENT_ENDED, TaskRunner, type Turn } from './task-runner.js';

/** A skill that brings the server down each time it runs must not do so for ever. */
const MAX_RESTARTS = 5;
const RESTART_WINDOW = 10 * MINUTE;

/** How long past the grace period a stop waits for a database that is down. */
const LAST_COMMITS = 2000;

/** How often a stop looks for runs that have nothing left to do but follow. */
const FOLLOWER_CHECK = 100;

const INTERRUPTED = 'Interrupted: the server stopped while the task was running';

/** Settles the tasks that a stop interrupts, whether it was orderly or a crash. */
@Injectable()
export class TaskRecovery implements OnApplicationBootstrap, BeforeApplicationShutdown {
  /** No new turn may start. */
  stopping = false;
  /** The ids of the tasks that the stop leaves working, for another start or node to go on with. */
  readonly suspended = new Subject<string>();
  private stopped: Promise<void> | undefined;

  constructor(
    private readonly database: Database,
    private readonly store: TaskStore,
    private readonly openTasks: OpenTasks,
    private readonly runner: TaskRunner,
    private readonly skills: SkillRegistry,
    private readonly authenticator: Authenticator,
    private readonly config: Config,
    private readonly log: Log,
    private readonly cluster: Cluster,
  ) {
    cluster.follow('nodes', () => this.settleOrphans());
  }

  onApplicationBootstrap(): Promise<void> {
    return this.settleOrphans().catch((error: unknown) => {
      // Another node is at it, and this one looks again once it is running.
      if (!(error instanceof LockBusy)) throw error;
    });
  }

  beforeApplicationShutdown(): Promise<void> {
    return this.drain();
  }

  /** Lets running tasks finish within the grace period, then interrupts the rest. */
  drain(): Promise<void> {
    this.stopping = true;
    return (this.stopped ??= this.interruptAfterGrace());
  }

  private async interruptAfterGrace(): Promise<void> {
    const { shutdownGrace } = this.config.tasks;
    const giveUp = setTimeout(() => this.database.stopWaiting(), shutdownGrace + LAST_COMMITS);
    // A task that was accepted just before the stop starts to run once its commit is through.
    await this.openTasks.settle();
    this.suspendFollowers();
    const watch = setInterval(() => this.suspendFollowers(), FOLLOWER_CHECK);
    await this.runner.idle(shutdownGrace);
    clearInterval(watch);
    for (const journal of this.runner.running) {
      if (this.skills.ofTask(journal.record.skill)?.definition.restartable) this.suspend(journal);
      else this.runner.stop(journal, 'failed', INTERRUPTED);
    }
    await this.openTasks.close();
    clearTimeout(giveUp);
  }

  private suspendFollowers(): void {
    for (const journal of this.runner.running) if (this.onlyFollows(journal)) this.suspend(journal);
  }

  private suspend(journal: TaskJournal): void {
    this.runner.suspend(journal);
    this.suspended.next(journal.record.id);
  }

  private onlyFollows({ record }: TaskJournal): boolean {
    return record.checkpoint !== undefined && this.skills.ofTask(record.skill)?.definition.follower === true;
  }

  /** The current turn as its log has it, or why it cannot be run. */
  turnOf({ record, events }: TaskJournal): Turn | string {
    const skill = this.skills.ofTask(record.skill);
    if (!skill) return 'this server does not have its skill';
    const current = this.authenticator.current(
      events.map(inputOf).findLast((input) => input)?.caller ?? { id: record.owner },
    );
    const allowed = current && mayUseSkill(current, skill.id);
    if (!allowed && !skill.definition.follower) return 'its caller no longer has access';
    const caller = allowed ? current : callerWith(record.owner, { skills: [], models: [] });
    try {
      return { skill, caller, options: skill.parseOptions(requestMetadataOf(events), caller), blocking: false };
    } catch (error) {
      return `its options no longer hold (${messageOf(error)})`;
    }
  }

  private settleOrphans(): Promise<void> {
    return this.cluster.locks.inTurn('orphans', async () => {
      const orphans = await this.store.orphans();
      const nodeOf = new Map(orphans.map(({ id, node }) => [id, node]));
      await this.parentsFirst([...nodeOf.keys()], (journal) => {
        const { id, node } = journal.record;
        if (journal.state === 'working' && node === nodeOf.get(id) && !this.stopping) this.recover(journal);
        return journal.commit();
      });
      if (orphans.length > 0)
        this.log.warn('Settled the tasks that were running when the server stopped', { count: orphans.length });
    });
  }

  private async parentsFirst(ids: string[], work: (journal: TaskJournal) => Promise<void>): Promise<void> {
    const unsettled = new Set<string | undefined>(ids);
    const children: string[] = [];
    await this.openTasks.useEach(ids, async (journal) => {
      if (unsettled.has(parentIdOf(journal.events))) children.push(journal.record.id);
      else await work(journal);
    });
    if (children.length > 0) await this.parentsFirst(children, work);
  }

  private recover(journal: TaskJournal): void {
    journal.skipLostNumbers();
    const parentId = parentIdOf(journal.events);
    const parent = parentId === undefined ? undefined : this.runner.runOf(parentId);
    if (parentId !== undefined && !parent) return this.runner.stop(journal, 'canceled', PARENT_ENDED);
    const turn = this.turnToRepeat(journal);
    if (typeof turn === 'string') return this.runner.stop(journal, 'failed', `${INTERRUPTED}, and ${turn}`);
    const message = agentMessage([{ kind: 'text', text: 'Running again after the server restarted' }]);
    this.runner.begin(journal, { ...turn, parent }, { message, restarted: true });
  }

  /** The turn to run again, or why there is none. */
  private turnToRepeat(journal: TaskJournal): Turn | string {
    if (!this.skills.ofTask(journal.record.skill)?.definition.restartable)
      return 'it was not run again, as that could repeat paid work';
    const restarts = journal.events.filter(
      (event) => event.type === 'status' && event.restarted && event.at > Date.now() - RESTART_WINDOW,
    ).length;
    if (restarts >= MAX_RESTARTS && !this.onlyFollows(journal))
      return `it had already been restarted ${MAX_RESTARTS} times in quick succession`;
    return this.turnOf(journal);
  }
}
