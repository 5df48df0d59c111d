import { Injectable } from '@nestjs/common';
import { Subject } from 'rxjs';
import { Cluster } from '../../cluster/cluster.js';
import { SharedRuns } from '../../common/shared-runs.js';
import { Log } from '../../telemetry/log.js';
import { OpenTasks } from '../engine/open-tasks.js';
import { TaskNews } from '../store/task-news.js';
import { commitsIn, type LogSpan } from '../store/task-writes.js';
import type { TaskChange } from '../task-update.js';

/** Brings what other nodes commit to those who read a task, or watch all tasks, on this one. */
@Injectable()
export class TaskMirror {
  /** Read only while it is observed. What is committed during an outage is missed. */
  readonly changes = new Subject<TaskChange>();
  private readonly feed = new SharedRuns((spans: LogSpan[][]) => this.publish(spans.flat()));

  constructor(
    cluster: Cluster,
    private readonly openTasks: OpenTasks,
    private readonly news: TaskNews,
    log: Log,
  ) {
    const report = (error: unknown) => log.throttledError("Another node's tasks could not be read", { error });
    cluster.signals.subscribe((signals) => {
      const spans = commitsIn(signals);
      for (const { serial } of spans) openTasks.catchUp(serial)?.catch(report);
      if (this.changes.observed && spans.length > 0) this.feed.run(spans).catch(report);
    });
    cluster.poll('Following the tasks of other nodes', () => this.findMissed(openTasks.followed()));
    cluster.follow('overruled', () => this.findMissed(openTasks.runningHere()));
  }

  private async findMissed(spans: LogSpan[]): Promise<void> {
    const behind = await this.news.thatMovedOn(spans);
    await Promise.all(behind.flatMap((serial) => this.openTasks.catchUp(serial) ?? []));
  }

  private async publish(spans: LogSpan[]): Promise<void> {
    for (const { record, events } of await this.news.readSpans(spans)) {
      if (events.length > 0) this.changes.next({ task: record, events });
    }
  }
}
