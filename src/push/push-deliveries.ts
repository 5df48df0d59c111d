import { Injectable } from '@nestjs/common';
import { In, type Repository } from 'typeorm';
import { Database } from '../database/database.js';
import type { Write } from '../database/write.js';
import { TaskEntity } from '../tasks/store/task.entity.js';
import { PushConfigEntity } from './push-config.entity.js';
import { PushScheduler } from './push-scheduler.js';
import { reviveDelivery } from './push-writes.js';

export interface FailedDelivery {
  id: string;
  taskId: string;
  owner: string;
  configId: string;
  /** Only the origin, since the rest of a URL can hold a secret. */
  receiver: string;
  attempts: number;
  lastError: string;
  firstAttemptAt: number;
  lastAttemptAt: number;
}

/** The deliveries that were given up on, for operators. It reaches every caller's. */
@Injectable()
export class PushDeliveries {
  private readonly configs: Repository<PushConfigEntity>;

  constructor(
    private readonly database: Database,
    private readonly scheduler: PushScheduler,
  ) {
    this.configs = database.reader.getRepository(PushConfigEntity);
  }

  /** The latest failure first. */
  async failed(page: { size: number; offset?: number }): Promise<{ deliveries: FailedDelivery[]; total: number }> {
    const [rows, total] = await this.configs.findAndCount({
      where: { state: 'failed' },
      order: { attemptedAt: 'DESC', key: 'ASC' },
      skip: page.offset,
      take: page.size,
    });
    const tasks = await this.database.reader.getRepository(TaskEntity).find({
      select: { serial: true, id: true, owner: true },
      where: { serial: In(rows.map(({ task }) => task)) },
    });
    const bySerial = new Map(tasks.map((task) => [task.serial, task]));
    const deliveries = rows.flatMap((row) => {
      const task = bySerial.get(row.task);
      return task ? [describe(row, task)] : [];
    });
    return { deliveries, total };
  }

  /** Goes on from the notification that failed, with a new period of retries. False if no failed delivery has the id. */
  async retry(id: string, along: readonly Write[] = []): Promise<boolean> {
    const [row] = await this.configs.findBy({ key: id, state: 'failed' });
    const task = row && (await this.database.reader.manager.findOneBy(TaskEntity, { serial: row.task }));
    if (!task) return false;
    await this.database.commit([reviveDelivery({ key: id, task: row.task }), ...along]);
    this.scheduler.watch(Object.assign(row, { owner: task.owner }));
    return true;
  }
}

function describe(row: PushConfigEntity, task: TaskEntity): FailedDelivery {
  return {
    id: row.key,
    taskId: task.id,
    owner: task.owner,
    configId: row.id,
    receiver: row.receiver,
    attempts: row.attempts,
    lastError: row.lastError as string,
    firstAttemptAt: row.failingSince as number,
    lastAttemptAt: row.attemptedAt as number,
  };
}
