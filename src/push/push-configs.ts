import { hash, randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { excerpt, invalidParams, RequestError } from '../common/errors.js';
import { Config } from '../config/config.js';
import { Database } from '../database/database.js';
import { Keyring } from '../database/keyring.js';
import { WriteConflict } from '../database/write.js';
import type { SendRequest } from '../tasks/send-request.js';
import { TasksService } from '../tasks/tasks.service.js';
import type { Viewer } from '../tasks/viewer.js';
import { isRefused, NOT_PUBLIC } from './address-rules.js';
import { PushConfigEntity } from './push-config.entity.js';
import { MAX_CONFIGS_PER_TASK, type NewPushConfig, type PushConfig } from './push-config.js';
import { PushScheduler } from './push-scheduler.js';
import { deleteConfig, setConfig, setConfigWithSend } from './push-writes.js';
import { sealTarget, unsealTarget } from './sealed-target.js';

/** What every door does with push configs. Each call is scoped to its caller. */
@Injectable()
export class PushConfigs {
  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
    private readonly tasks: TasksService,
    private readonly scheduler: PushScheduler,
    private readonly config: Config,
  ) {}

  /** Replaces any config of the same id. Its first notification is the task as it is now, even if that has ended. */
  async set(viewer: Viewer, taskId: string, config: NewPushConfig): Promise<PushConfig> {
    const { serial, owner, revision } = await this.tasks.head(viewer, taskId);
    const row = { ...this.admit(config), task: serial, cursor: revision - 1 };
    await this.database.commit([setConfig(row)]).catch((error: unknown) => {
      throw error instanceof WriteConflict ? tooMany(config) : error;
    });
    this.scheduler.watch({ ...row, owner });
    return { id: row.id, taskId, url: config.target.url, schemes: config.target.schemes };
  }

  /** The same send, which now stores the config in its own commit. */
  async attach(viewer: Viewer, request: SendRequest, config: NewPushConfig): Promise<SendRequest> {
    const admitted = this.admit(config);
    const existing = request.taskId === undefined ? [] : await this.list(viewer, request.taskId);
    if (existing.filter(({ id }) => id !== admitted.id).length >= MAX_CONFIGS_PER_TASK) throw tooMany(config);
    return {
      ...request,
      alongside: (task, lastEvent) => {
        const row = { ...admitted, task: task.serial, cursor: lastEvent };
        this.scheduler.watchOnceCommitted(task, lastEvent, { ...row, owner: task.owner });
        return [...(request.alongside?.(task, lastEvent) ?? []), setConfigWithSend(row)];
      },
    };
  }

  /** Without an id, the one that was set last. */
  async get(viewer: Viewer, taskId: string, id: string | undefined): Promise<PushConfig> {
    const found = (await this.list(viewer, taskId)).findLast((config) => id === undefined || config.id === id);
    if (found) return found;
    const message = `Push notification config not found: task ${taskId} has none${id ? ` named ${excerpt(id)}` : ''}`;
    throw new RequestError('task_not_found', message, { data: { taskId } });
  }

  async list(viewer: Viewer, taskId: string): Promise<PushConfig[]> {
    const { serial } = await this.tasks.head(viewer, taskId);
    const rows = await this.database.reader
      .getRepository(PushConfigEntity)
      .find({ where: { task: serial }, order: { setAt: 'ASC', id: 'ASC' } });
    return rows.map(({ id, sealed, receiver }) => {
      const { url = receiver, schemes = [] } = unsealTarget(this.keyring, sealed) ?? {};
      return { id, taskId, url, schemes };
    });
  }

  /** Succeeds whether or not the config exists. Nothing is sent for it afterwards. */
  async delete(viewer: Viewer, taskId: string, id: string): Promise<void> {
    const { serial } = await this.tasks.head(viewer, taskId);
    await this.database.commit([deleteConfig({ task: serial, id })]);
    this.scheduler.interrupt(serial, id);
  }

  private admit({ id, version, target, path }: NewPushConfig) {
    const url = new URL(target.url);
    if (url.username || url.password) {
      throw invalidParams(`${path}.url`, 'must not hold a user name or password; put them in authentication');
    }
    if (isRefused(url, this.config.push.allow)) throw invalidParams(`${path}.url`, NOT_PUBLIC);
    return {
      id: id ?? hash('sha256', url.href).slice(0, 16),
      key: randomUUID(),
      version,
      receiver: url.origin,
      sealed: sealTarget(this.keyring, target),
      at: Date.now(),
    };
  }
}

function tooMany({ path }: NewPushConfig): RequestError {
  return invalidParams(path, `would be one more than the ${MAX_CONFIGS_PER_TASK} push configs that a task may have`);
}
