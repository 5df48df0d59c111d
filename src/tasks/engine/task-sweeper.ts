import { type BeforeApplicationShutdown, Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Cluster } from '../../cluster/cluster.js';
import { Config } from '../../config/config.js';
import { Log } from '../../telemetry/log.js';
import { repeatEvery, type Routine } from '../../telemetry/routine.js';
import { TaskStore } from '../store/task-store.js';
import { OpenTasks } from './open-tasks.js';
import { TaskRunner } from './task-runner.js';

/** Expires overdue tasks and purges old ones. Each has its own timer, so that a long purge delays no expiry. */
@Injectable()
export class TaskSweeper implements OnApplicationBootstrap, BeforeApplicationShutdown {
  private routines: Routine[] = [];

  constructor(
    private readonly store: TaskStore,
    private readonly openTasks: OpenTasks,
    private readonly runner: TaskRunner,
    private readonly config: Config,
    private readonly log: Log,
    private readonly cluster: Cluster,
  ) {}

  onApplicationBootstrap(): void {
    const { sweepEvery, retention } = this.config.tasks;
    this.routines = [
      repeatEvery(sweepEvery, this.log, 'Expiring tasks', () => this.expire()),
      repeatEvery(sweepEvery, this.log, 'Purging tasks', (signal) =>
        this.cluster.locks.unlessBusy('purge', () => this.store.purge(Date.now() - retention, signal)),
      ),
    ];
  }

  async beforeApplicationShutdown(): Promise<void> {
    await Promise.all(this.routines.map((routine) => routine.stop()));
  }

  private async expire(): Promise<void> {
    await this.openTasks.useEach(await this.store.overdueIds(Date.now(), this.cluster.node), (journal) => {
      this.runner.expireIfOverdue(journal);
      return journal.commit();
    });
  }
}
