import { Injectable } from '@nestjs/common';
import { In, type Repository, type SelectQueryBuilder } from 'typeorm';
import { OneAtATime } from '../../common/one-at-a-time.js';
import { Config } from '../../config/config.js';
import { Database } from '../../database/database.js';
import { SettingEntity } from '../../database/setting.entity.js';
import { TaskEntity } from '../../tasks/store/task.entity.js';
import { announceJobs, IS_OPEN, saveCursor, saveJob } from './job-writes.js';
import { JobEntity, SubmissionEntity } from './job.entities.js';
import { hasEnded, type JobNews } from './protocol.js';

export type Job = Pick<JobEntity, 'id' | 'state' | 'details' | 'event' | 'heardAt'>;

const IDS_IN_A_QUERY = 500;

/** Few enough that the calls made for them do not flood the hub. */
export const JOBS_AT_A_TIME = 16;

@Injectable()
export class JobStore {
  private readonly jobs: Repository<JobEntity>;
  private readonly changes = new OneAtATime();
  /** Another hub's events have other ids, so each address has its own. */
  private readonly cursorName: string;

  constructor(
    private readonly database: Database,
    private readonly config: Config,
  ) {
    this.jobs = database.reader.getRepository(JobEntity);
    this.cursorName = `conductorCursor ${config.conductorHub?.url ?? ''}`;
  }

  async cursor(): Promise<string> {
    const row = await this.database.reader.manager.findOneBy(SettingEntity, { name: this.cursorName });
    return (row?.value as string | undefined) ?? '0';
  }

  /** Stores the news and the cursor in one commit, and gives the ids of the jobs that changed. */
  record(allNews: JobNews[], cursor?: string): Promise<string[]> {
    return this.changes.run(async () => {
      const known = new Map<string, Job>((await this.find(allNews.map(({ id }) => id))).map((job) => [job.id, job]));
      const changed = new Map<string, Job>();
      for (const news of allNews) {
        const job = jobAfter(changed.get(news.id) ?? known.get(news.id), news, this.config.tasks.retention);
        if (job) changed.set(job.id, job);
      }
      const writes = [...changed.values()].map((job) => saveJob({ ...job, details: JSON.stringify(job.details) }));
      if (changed.size > 0) writes.push(announceJobs({}));
      if (cursor !== undefined) writes.push(saveCursor({ name: this.cursorName, cursor: JSON.stringify(cursor) }));
      if (writes.length > 0) await this.database.commit(writes);
      return [...changed.keys()];
    });
  }

  async find(ids: string[]): Promise<Job[]> {
    const found: Job[] = [];
    for (let start = 0; start < ids.length; start += IDS_IN_A_QUERY) {
      found.push(...(await this.jobs.findBy({ id: In(ids.slice(start, start + IDS_IN_A_QUERY)) })));
    }
    return found;
  }

  async idOfTask(taskId: string): Promise<string | undefined> {
    return (await this.jobs.findOne({ select: { id: true }, where: { taskId } }))?.id;
  }

  /** Some node may yet store the hub's answer to the task's submission. */
  isAwaited(task: number): Promise<boolean> {
    return this.awaited().andWhere('submission.task = :task', { task }).getExists();
  }

  /** Jobs that have no task, and that no submission under way can turn out to be. */
  startedByOthers(): Promise<Job[]> {
    const candidates = this.awaited().select('1').andWhere('submission.sentAt <= job.known_since');
    return this.some()
      .where(`job.taskId IS NULL AND NOT EXISTS (${candidates.getQuery()})`, candidates.getParameters())
      .orderBy('job.knownSince')
      .getMany();
  }

  /** Jobs that go on with no task to take their result. Another's job is stopped only by an actual cancel. */
  dueForCancel(): Promise<Job[]> {
    return this.some()
      .leftJoin(TaskEntity, 'owner', 'owner.serial = job.task AND owner.id = job.taskId')
      .where(`job.state ${IS_OPEN} AND job.cancelAfter <= :now`, { now: Date.now() })
      .andWhere("(owner.state = 'canceled' OR job.ours = 1 AND (owner.id IS NULL OR owner.finishedAt IS NOT NULL))")
      .orderBy('job.cancelAfter')
      .getMany();
  }

  /** A page of the open jobs that the hub has said nothing of since `time`, by id. */
  silentSince(time: number, after: string): Promise<Job[]> {
    return this.some()
      .where(`job.state ${IS_OPEN} AND job.heardAt <= :time AND job.id > :after`, { time, after })
      .orderBy('job.id')
      .getMany();
  }

  private some(): SelectQueryBuilder<JobEntity> {
    return this.jobs.createQueryBuilder('job').limit(JOBS_AT_A_TIME);
  }

  /** The call has one timeout to be answered in, and the answer as long again to be stored. */
  private awaited(): SelectQueryBuilder<SubmissionEntity> {
    return this.database.reader
      .createQueryBuilder(SubmissionEntity, 'submission')
      .where('submission.sentAt > :givenUp', { givenUp: Date.now() - 2 * this.config.conductor.timeout });
  }
}

/** Undefined if the news is stale. A job is forgotten after the retention, so older news never makes one. */
function jobAfter(
  job: Job | undefined,
  { id, state, details, event, at }: JobNews,
  retention: number,
): Job | undefined {
  const now = Date.now();
  const stale = job ? hasEnded(job.state) || (event ?? Infinity) <= job.event : (at ?? now) <= now - retention;
  if (stale) return undefined;
  const given = Object.entries(details).filter(([, value]) => value !== undefined);
  return {
    id,
    state,
    details: { ...job?.details, input_required: undefined, ...Object.fromEntries(given) },
    event: event ?? job?.event ?? -1,
    heardAt: Math.max(now, at ?? now),
  };
}
