import { Injectable } from '@nestjs/common';
import { Cluster } from '../../cluster/cluster.js';
import { SharedRuns } from '../../common/shared-runs.js';
import { Config } from '../../config/config.js';
import { Log } from '../../telemetry/log.js';
import { type Job, JobStore } from './job-store.js';

/** Shows this node's runs their jobs as they are stored, whichever node stored them. */
@Injectable()
export class JobWatch {
  private readonly watchers = new Map<string, (job: Job) => void>();
  private readonly reads = new SharedRuns((asked: string[][]) => this.read(asked.flat()));

  constructor(
    private readonly store: JobStore,
    private readonly config: Config,
    private readonly log: Log,
    cluster: Cluster,
  ) {
    cluster.follow('conductor', () => this.reads.run([...this.watchers.keys()]));
  }

  /** `show` gets the job now and after each change, and may get it again unchanged. */
  watch(id: string, show: (job: Job) => void): () => void {
    this.watchers.set(id, show);
    this.changed([id]);
    return () => void (this.watchers.get(id) === show && this.watchers.delete(id));
  }

  changed(ids: string[]): void {
    this.reads.run(ids).catch((error: unknown) => {
      this.log.throttledError('Conductor jobs could not be read', { error });
      setTimeout(() => this.changed(ids), this.config.conductor.retry).unref();
    });
  }

  private async read(ids: string[]): Promise<void> {
    const watched = [...new Set(ids)].filter((id) => this.watchers.has(id));
    for (const job of await this.store.find(watched)) this.watchers.get(job.id)?.(job);
  }
}
