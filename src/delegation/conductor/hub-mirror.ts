import { randomUUID } from 'node:crypto';
import { type BeforeApplicationShutdown, Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import type { Caller } from '../../auth/caller.js';
import { Cluster } from '../../cluster/cluster.js';
import { messageOf } from '../../common/errors.js';
import { Config } from '../../config/config.js';
import { Database } from '../../database/database.js';
import { Log } from '../../telemetry/log.js';
import { TasksService } from '../../tasks/tasks.service.js';
import { HUB_OWNER } from './delegator.js';
import { CONDUCTOR } from './fleet-skills.js';
import { HubClient } from './hub-client.js';
import { type Job, JOBS_AT_A_TIME, JobStore } from './job-store.js';
import { JobWatch } from './job-watch.js';
import { linkJob, purgeJobs, scheduleCancel } from './job-writes.js';
import { keepTrying, pause } from './keep-trying.js';
import type { JobNews } from './protocol.js';

/** Of `load.maxRunningTasks`, so that a busy hub cannot crowd out this server's own callers. */
const SHARE_FOR_OTHERS = 0.1;

/** A cancel that failed is tried again after this many times `conductor.retry`. */
const CANCEL_PATIENCE = 5;

/** Keeps the stored jobs and the hub in step. One node at a time does it, and goes by the database alone. */
@Injectable()
export class HubMirror implements OnApplicationBootstrap, BeforeApplicationShutdown {
  private readonly stopped = new AbortController();
  private readonly hubAsCaller: Caller;
  private connected = false;
  private duties: Promise<unknown> | undefined;

  constructor(
    private readonly hub: HubClient,
    private readonly store: JobStore,
    private readonly watch: JobWatch,
    private readonly tasks: TasksService,
    private readonly database: Database,
    private readonly cluster: Cluster,
    private readonly config: Config,
    private readonly log: Log,
  ) {
    const concurrency = Math.ceil(config.load.maxRunningTasks * SHARE_FOR_OTHERS);
    this.hubAsCaller = { id: HUB_OWNER, role: 'agent', rateLimit: { concurrency } };
  }

  async onApplicationBootstrap(): Promise<void> {
    if (!this.config.conductorHub) return;
    await this.cluster.lead('conductor', async (lost) => {
      await this.duties;
      this.duties = this.lead(AbortSignal.any([lost, this.stopped.signal]));
    });
  }

  beforeApplicationShutdown(): void {
    this.stopped.abort();
  }

  private lead(signal: AbortSignal): Promise<unknown> {
    const { retry } = this.config.conductor;
    const keepUp = (name: string, work: (succeeded: () => void) => Promise<void>) =>
      keepTrying(retry, signal, work, (error) =>
        this.log.throttledError(`${name} failed`, { error: messageOf(error) }),
      );
    const repeat = (name: string, round: () => Promise<void>) => keepUp(name, (done) => round().then(done));
    return Promise.all([
      keepUp("Reading the Conductor hub's events", (succeeded) => this.readEvents(signal, succeeded)),
      repeat("Making tasks for others' Conductor jobs", () => this.adopt(signal)),
      repeat('Cancelling Conductor jobs', () => this.deliverCancels(signal)),
      repeat('Checking on Conductor jobs', () => this.checkUp(signal)),
    ]);
  }

  private async readEvents(signal: AbortSignal, succeeded: () => void): Promise<void> {
    const batches = await this.hub.events(await this.store.cursor(), signal);
    succeeded();
    this.connected = true;
    try {
      for await (const events of batches) {
        const news = events.flatMap((event) => event.news ?? []);
        await this.record(news, events.at(-1)?.cursor);
      }
    } finally {
      this.connected = false;
    }
  }

  private async record(news: JobNews[], cursor?: string): Promise<void> {
    this.watch.changed(await this.store.record(news, cursor));
  }

  private async adopt(signal: AbortSignal): Promise<void> {
    for (let more = true; more && !signal.aborted;) {
      const jobs = await this.store.startedByOthers();
      await allOf(jobs.map((job) => this.startTaskFor(job)));
      more = jobs.length === JOBS_AT_A_TIME;
    }
  }

  private async startTaskFor({ id, details }: Job): Promise<void> {
    const text = `Conductor task ${id}${details.mode === undefined ? '' : ` (${details.mode})`}`;
    await this.tasks.send(
      this.hubAsCaller,
      {
        skill: CONDUCTOR,
        messages: [{ messageId: randomUUID(), role: 'user', parts: [{ kind: 'text', text }] }],
        metadata: {},
        alongside: (task) => [linkJob({ id, task: task.serial, taskId: task.id, ours: 0 })],
      },
      false,
    );
  }

  private async deliverCancels(signal: AbortSignal): Promise<void> {
    const deliver = async ({ id }: Job) => {
      let after: number | null = null;
      await this.hub.cancel(id, signal).catch((error: unknown) => {
        after = Date.now() + CANCEL_PATIENCE * this.config.conductor.retry;
        if (!signal.aborted)
          this.log.throttledError('A cancel has not reached the Conductor hub', { job: id, error: messageOf(error) });
      });
      await this.database.commit([scheduleCancel({ id, after })]);
    };
    await allOf((await this.store.dueForCancel()).map(deliver));
  }

  /** Finds endings that no event told of. A 404 is believed only while the event stream shows that the hub is up. */
  private async checkUp(signal: AbortSignal): Promise<void> {
    const { refresh } = this.config.conductor;
    await pause(refresh, signal);
    if (signal.aborted) return;
    const now = Date.now();
    await this.database.commit([purgeJobs({ cutoff: now - this.config.tasks.retention })]);
    for (let after: string | undefined = ''; after !== undefined && this.connected;) {
      const jobs: Job[] = await this.store.silentSince(now - refresh, after);
      const answers = await Promise.allSettled(jobs.map(({ id }) => this.hub.endingOf(id, signal)));
      await this.record(answers.flatMap((answer) => (answer.status === 'fulfilled' ? (answer.value ?? []) : [])));
      after = jobs.at(-1)?.id;
    }
  }
}

/** Fails only once all have settled, so that the next round does not overlap this one. */
async function allOf(work: Promise<void>[]): Promise<void> {
  await Promise.allSettled(work);
  await Promise.all(work);
}
