import { setTimeout as sleep } from 'node:timers/promises';
import { type BeforeApplicationShutdown, Injectable } from '@nestjs/common';
import { messageOf } from '../../common/errors.js';
import { Config } from '../../config/config.js';
import { Database } from '../../database/database.js';
import { ignoreConflict, type Write } from '../../database/write.js';
import { SkillError } from '../../skills/outcome.js';
import type { SkillContext } from '../../skills/skill.js';
import { TaskRecovery } from '../../tasks/engine/task-recovery.js';
import { isRefusal } from '../connections.js';
import { HubClient, HubRefusal, HubUnreachable } from './hub-client.js';
import { JobStore } from './job-store.js';
import { abandonSubmission, beginSubmission, linkJob } from './job-writes.js';
import type { JobOrder } from './protocol.js';

const UNCERTAIN = 'The job may have reached the hub, so it was not sent again';

/** Sends each task's job at most once. The hub has no way to recognise a second try. */
@Injectable()
export class Submissions implements BeforeApplicationShutdown {
  private readonly underWay = new Set<Promise<unknown>>();

  constructor(
    private readonly database: Database,
    private readonly store: JobStore,
    private readonly hub: HubClient,
    private readonly recovery: TaskRecovery,
    private readonly config: Config,
  ) {}

  /** Gives the job's id. It goes on if the run ends first, since only the id lets a cancel or the next run find the job. */
  submit(task: SkillContext, order: JobOrder): Promise<string> {
    const submission = this.submitOnce(task, order).finally(() => this.underWay.delete(submission));
    this.underWay.add(submission);
    return submission;
  }

  async beforeApplicationShutdown(): Promise<void> {
    await this.recovery.drain();
    const givenUp = sleep(2 * this.config.conductor.timeout, undefined, { ref: false });
    await Promise.race([Promise.allSettled(this.underWay), givenUp]);
  }

  private async submitOnce(task: SkillContext, order: JobOrder): Promise<string> {
    const key = { task: task.serial, taskId: task.id };
    try {
      await this.commit(beginSubmission(key));
    } catch (error) {
      ignoreConflict(error);
      return this.outcomeOfEarlier(task);
    }
    try {
      if (task.endedAs !== undefined && task.endedAs !== 'working') throw new SkillError('The task is over');
      const id = await this.hub.submit(order);
      await this.commit(linkJob({ ...key, id, ours: 1 }));
      return id;
    } catch (error) {
      await this.commit(abandonSubmission(key));
      if (error instanceof HubRefusal) task.report({ conductor: { hub_status: error.status } });
      const certain = error instanceof HubRefusal ? isRefusal(error.status) : error instanceof HubUnreachable;
      throw new SkillError(certain ? messageOf(error) : `${messageOf(error)}. ${UNCERTAIN}`);
    }
  }

  /** The node that sent it may still be waiting for the answer. */
  private async outcomeOfEarlier({ id: taskId, serial, signal }: SkillContext): Promise<string> {
    while (await this.store.isAwaited(serial)) await sleep(this.config.conductor.retry, undefined, { signal });
    const id = await this.store.idOfTask(taskId);
    if (id !== undefined) return id;
    throw new SkillError(`The server stopped before it had the Conductor hub's answer. ${UNCERTAIN}`);
  }

  private commit(write: Write): Promise<void> {
    return new Promise((resolve, reject) => this.database.commitEventually([write], reject, resolve));
  }
}
