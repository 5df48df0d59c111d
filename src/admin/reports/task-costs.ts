import { Injectable } from '@nestjs/common';
import { toUsd } from '../../common/money.js';
import { Database } from '../../database/database.js';
import { TaskIds } from '../../database/task-ids.js';
import { LedgerEntity } from '../../spend/spend.entities.js';
import { TaskEntity } from '../../tasks/store/task.entity.js';

/** How far back the search for costly tasks goes, so that it takes no longer as the ledger grows. */
export const RECENT_CALLS = 5000;

interface TaskCost {
  id: string;
  owner: string;
  cost: number;
  calls: number;
  unpricedCalls: number;
  model: string | null;
}

const MODEL = "charge.provider || '/' || charge.model";

@Injectable()
export class TaskCosts {
  constructor(
    private readonly database: Database,
    private readonly ids: TaskIds,
  ) {}

  /** The dearest first, of these tasks or else of those billed lately. */
  async dearest(taskIds: string[] | undefined, limit: number): Promise<TaskCost[]> {
    const query = this.database.reader
      .createQueryBuilder(LedgerEntity, 'charge')
      .innerJoin(TaskEntity, 'task', 'task.serial = charge.task')
      .select('task.id', 'id')
      .addSelect('task.owner', 'owner')
      .addSelect('CAST(COALESCE(SUM(charge.cost), 0) AS text)', 'cost')
      .addSelect('COUNT(*)', 'calls')
      .addSelect('COUNT(*) - COUNT(charge.cost)', 'unpricedCalls')
      .addSelect(`CASE WHEN COUNT(DISTINCT ${MODEL}) = 1 THEN MIN(${MODEL}) END`, 'model')
      .groupBy('task.serial')
      .orderBy('COALESCE(SUM(charge.cost), 0)', 'DESC')
      .limit(limit);
    if (taskIds) {
      const keys = taskIds.map((id) => this.ids.keyOf(id));
      const values = { serials: keys.map(({ serial }) => serial), ids: keys.map(({ id }) => id) };
      query.where('task.serial IN (:...serials) AND task.id IN (:...ids)', values);
    } else {
      query.where(`task.serial IN (SELECT task FROM ledger ORDER BY serial DESC LIMIT ${RECENT_CALLS})`);
    }
    const rows = await query.getRawMany<Omit<TaskCost, 'cost'> & { cost: string }>();
    return rows.map((row) => ({ ...row, cost: toUsd(BigInt(row.cost)) }));
  }
}
