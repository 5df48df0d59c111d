import { Injectable } from '@nestjs/common';
import { Cluster } from '../../cluster/cluster.js';
import { OpenTasks } from '../engine/open-tasks.js';
import type { TaskJournal } from '../engine/task-journal.js';
import { TaskRecovery } from '../engine/task-recovery.js';
import { TaskRunner } from '../engine/task-runner.js';
import { TaskSlots } from '../engine/task-slots.js';
import { TaskStore } from '../store/task-store.js';

/** Few enough that one node does not take all of a burst. */
const MOST_AT_A_TIME = 64;

/** Starts the tasks that a full node left `submitted`, oldest first, as this one has room. */
@Injectable()
export class TaskBacklog {
  constructor(
    private readonly cluster: Cluster,
    private readonly store: TaskStore,
    private readonly openTasks: OpenTasks,
    private readonly runner: TaskRunner,
    private readonly slots: TaskSlots,
    private readonly recovery: TaskRecovery,
  ) {
    cluster.follow('backlog', () => this.claim());
    cluster.poll('Claiming tasks', () => this.claim());
  }

  private async claim(): Promise<void> {
    for (let more = (await this.claimable()).length > 0; more;) {
      more = false;
      // Two claims of one task would be harmless, since only one can commit, but a waste.
      await this.cluster.locks.unlessBusy('backlog', async () => {
        const ids = await this.claimable();
        // A task may use a key or a combo that was made a moment before it.
        await this.cluster.catchUp('keys', 'routing');
        await this.openTasks.useEach(ids, (journal) => this.start(journal));
        more = ids.length === MOST_AT_A_TIME;
      });
    }
  }

  private async claimable(): Promise<string[]> {
    const room = this.recovery.stopping ? 0 : Math.min(this.slots.room, MOST_AT_A_TIME);
    return room > 0 ? this.store.submittedIds(room) : [];
  }

  private start(journal: TaskJournal): Promise<void> {
    this.runner.expireIfOverdue(journal);
    if (journal.state === 'submitted' && !this.recovery.stopping && this.slots.room > 0) {
      const turn = this.recovery.turnOf(journal);
      if (typeof turn === 'string') this.runner.stop(journal, 'failed', `The task could not be started: ${turn}`);
      else this.runner.begin(journal, turn);
    }
    return journal.commit();
  }
}
