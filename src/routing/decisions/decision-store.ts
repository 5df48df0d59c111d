import { Injectable } from '@nestjs/common';
import { RequestError } from '../../common/errors.js';
import type { JsonObject } from '../../common/json.js';
import { Database } from '../../database/database.js';
import { TaskIds, type TaskKey } from '../../database/task-ids.js';
import { defineWrite } from '../../database/write.js';
import { Log } from '../../telemetry/log.js';
import type { Decision } from './decision.js';
import { explanationOf } from './explanation.js';
import { RoutingDecisionEntity } from './routing-decision.entity.js';

const insertDecision = defineWrite(
  'insert_decision',
  { task: 'integer', body: 'json' },
  { sql: 'INSERT INTO routing_decisions (task, body) SELECT serial, :body FROM tasks WHERE serial = :task' },
);

export interface OwnedDecision {
  taskId: string;
  owner: string;
  decision: Decision;
}

const OF_TASK = 'decision.task = (SELECT serial FROM tasks WHERE serial = :serial AND id = :id)';

@Injectable()
export class DecisionStore {
  constructor(
    private readonly database: Database,
    private readonly ids: TaskIds,
    private readonly log: Log,
  ) {}

  /** Writes commit in order, so the decision is stored by the time that its task has ended. */
  save({ id: taskId, serial }: TaskKey, decision: Decision): void {
    this.database.commitEventually([insertDecision({ task: serial, body: JSON.stringify(decision) })], (error) => {
      this.log.error('A routing decision could not be stored', { taskId, error });
    });
  }

  /** Oldest first. The caller has checked that the task may be seen. */
  async ofTask(taskId: string): Promise<Decision[]> {
    const rows = await this.database.reader
      .createQueryBuilder(RoutingDecisionEntity, 'decision')
      .where(OF_TASK, this.ids.keyOf(taskId))
      .orderBy('decision.serial')
      .getMany();
    return rows.map(({ body }) => body);
  }

  /** The task's last decision, with the earlier ones. The caller has checked that the task may be seen. */
  async explain(taskId: string): Promise<JsonObject> {
    const earlierDecisions = (await this.ofTask(taskId)).map((decision) => explanationOf(taskId, decision));
    const last = earlierDecisions.pop();
    if (!last) throw new RequestError('task_not_found', `Task ${taskId} has finished no routed call`);
    return { ...last, earlierDecisions };
  }

  /** Every caller's, newest first. */
  async latest(size: number, offset: number, taskId?: string): Promise<{ rows: OwnedDecision[]; total: number }> {
    const all = this.database.reader.createQueryBuilder(RoutingDecisionEntity, 'decision');
    if (taskId !== undefined) all.where(OF_TASK, this.ids.keyOf(taskId));
    // Not a join, which would also look up the task of every row that the offset skips.
    const fromTask = (column: string) => `(SELECT ${column} FROM tasks WHERE serial = decision.task)`;
    const shown = all
      .clone()
      .select('decision.body', 'body')
      .addSelect(fromTask('id'), 'taskId')
      .addSelect(fromTask('owner'), 'owner');
    const [found, counted] = await Promise.all([
      shown
        .orderBy('decision.serial', 'DESC')
        .offset(offset)
        .limit(size)
        .getRawMany<{ body: string; taskId: string; owner: string }>(),
      all.select('COUNT(*)', 'total').getRawOne<{ total: number }>(),
    ]);
    const rows = found.map(({ body, ...task }) => ({ ...task, decision: JSON.parse(body) as Decision }));
    return { rows, total: counted?.total ?? 0 };
  }
}
