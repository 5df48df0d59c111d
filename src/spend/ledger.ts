import { Injectable } from '@nestjs/common';
import type { SelectQueryBuilder } from 'typeorm';
import { firstDayOfMonth } from '../common/calendar.js';
import type { Money } from '../common/money.js';
import { Database } from '../database/database.js';
import type { AccountFigures, TaskAccount } from './account.js';
import { type Charged, LASTING_HOLD_NODE, type Payment } from './charges.js';
import { HoldEntity, SpendTotalEntity } from './spend.entities.js';

export interface SpendTotal {
  cost: Money;
  requests: number;
  /** Calls whose usage was never reported. */
  estimatedRequests: number;
  /** Calls at an unknown price, which `cost` leaves out. */
  unpricedRequests: number;
  inputTokens: number;
  outputTokens: number;
}

export type SpendDimension = 'day' | 'owner' | 'provider' | 'model';
export type GroupedTotal<By extends SpendDimension> = SpendTotal & Pick<SpendTotalEntity, By>;

/** Days are UTC, and both are included. */
export interface SpendFilter extends Partial<Pick<Payment, 'owner' | 'provider' | 'model'>> {
  fromDay?: number;
  toDay?: number;
}

const CONDITIONS: Record<keyof SpendFilter, string> = {
  fromDay: 'total.day >= :fromDay',
  toDay: 'total.day <= :toDay',
  owner: 'total.owner = :owner',
  provider: 'total.provider = :provider',
  model: 'total.model = :model',
};

/** The stored record of spend. */
@Injectable()
export class Ledger {
  constructor(private readonly database: Database) {}

  /** The calls that were open on a node when it died, and what is to be charged for each. */
  async orphanedHolds(): Promise<(Payment & Charged & Pick<HoldEntity, 'id' | 'at'>)[]> {
    const { entities, raw } = await this.database.reader
      .createQueryBuilder(HoldEntity, 'hold')
      .addSelect('CAST(hold.cost AS text)', 'exact')
      .where(`hold.node <> ${LASTING_HOLD_NODE} AND hold.node NOT IN (SELECT id FROM nodes)`)
      .getRawAndEntities<{ exact: string | null }>();
    return entities.map(({ id, task, owner, provider, model, inputTokens, outputTokens, at }, index) => {
      const exact = raw[index]?.exact;
      const cost = exact ? BigInt(exact) : null;
      return { id, task, owner, provider, model, inputTokens, outputTokens, at, cost, estimated: true };
    });
  }

  async lastingHolds(): Promise<{ owner: string; amount: Money }[]> {
    const rows = await this.database.reader.query<{ owner: string; amount: string }[]>(
      `SELECT owner, CAST(COALESCE(cost, 0) AS text) AS amount FROM spend_holds WHERE node = ${LASTING_HOLD_NODE}`,
    );
    return rows.map(({ owner, amount }) => ({ owner, amount: BigInt(amount) }));
  }

  /**
   * By a task and its descendants. A call that is still open counts with all that it holds, which is an estimate unless
   * its task is about to take the call up again.
   */
  async spentOn(task: number): Promise<Pick<TaskAccount, 'spent' | 'unpriced' | 'estimated'>> {
    const [{ spent, unpriced, estimated }] = await this.database.reader.query<
      [{ spent: string; unpriced: number; estimated: number }]
    >(
      `WITH RECURSIVE family (task) AS (
          SELECT CAST(${task} AS bigint) UNION ALL SELECT link.task FROM child_tasks link JOIN family ON link.parent = family.task)
        SELECT CAST(COALESCE(SUM(cost), 0) AS text) AS spent, COUNT(*) - COUNT(cost) AS unpriced, COALESCE(MAX(estimated), 0) AS estimated
        FROM (
          SELECT cost, estimated FROM ledger WHERE task IN (SELECT task FROM family)
          UNION ALL SELECT COALESCE(cost, 0), CASE WHEN hold.node = ${LASTING_HOLD_NODE} AND finished_at IS NULL THEN 0 ELSE 1 END
            FROM spend_holds hold JOIN tasks ON serial = hold.task WHERE hold.task IN (SELECT task FROM family)
        ) calls`,
    );
    return { spent: BigInt(spent), unpriced: unpriced > 0, estimated: estimated > 0 };
  }

  /** What each owner has spent today and this month, and holds on nodes other than `node`. For PostgreSQL. */
  async accounts(owners: string[], today: number, node: number): Promise<(AccountFigures & { owner: string })[]> {
    const sum = (table: string, condition: string) =>
      `(SELECT COALESCE(SUM(cost), 0)::text FROM ${table} WHERE owner = asked.owner AND ${condition})`;
    const rows = await this.database.reader.query<Record<keyof AccountFigures | 'owner', string>[]>(
      `SELECT owner, ${sum('spend_totals', 'day >= $2')} AS day, ${sum('spend_totals', 'day >= $3')} AS month,
        ${sum('spend_holds', 'node <> $4')} AS elsewhere FROM unnest($1::text[]) AS asked (owner)`,
      [owners, today, firstDayOfMonth(today), node],
    );
    return rows.map(({ owner, day, month, elsewhere }) => {
      return { owner, day: BigInt(day), month: BigInt(month), elsewhere: BigInt(elsewhere) };
    });
  }

  /** Spend from a UTC day on, of one owner or of all. */
  totals<By extends SpendDimension>(by: By[], fromDay: number, owner?: string): Promise<GroupedTotal<By>[]> {
    return readTotals(this.grouped(by, { fromDay, owner }));
  }

  /** A page of totals, the latest day and then the dearest first; how many there are; and the sum of them all. */
  async report<By extends SpendDimension>(
    by: By[],
    filter: SpendFilter,
    size: number,
    offset: number,
  ): Promise<{ rows: GroupedTotal<By>[]; total: number; sum: SpendTotal }> {
    const query = this.grouped(by, filter);
    const count = this.database.reader.createQueryBuilder().select('COUNT(*)', 'total');
    count.from(`(${query.getQuery()})`, 'lines').setParameters(query.getParameters());
    if (by.some((dimension) => dimension === 'day')) query.orderBy('total.day', 'DESC');
    query.addOrderBy('SUM(total.cost * 1.0)', 'DESC');
    for (const dimension of by) if (dimension !== 'day') query.addOrderBy(`total.${dimension}`);
    const [rows, counted, [sum]] = await Promise.all([
      readTotals<By>(query.offset(offset).limit(size)),
      count.getRawOne<{ total: number }>(),
      readTotals<never>(this.grouped([], filter)),
    ]);
    return { rows, total: counted?.total ?? 0, sum: sum as SpendTotal };
  }

  private grouped(by: SpendDimension[], filter: SpendFilter): SelectQueryBuilder<SpendTotalEntity> {
    const query = this.database.reader.createQueryBuilder(SpendTotalEntity, 'total').select([]);
    for (const dimension of by) query.addSelect(`total.${dimension}`, dimension).addGroupBy(`total.${dimension}`);
    for (const count of ['requests', 'estimatedRequests', 'unpricedRequests', 'inputTokens', 'outputTokens']) {
      query.addSelect(`COALESCE(SUM(total.${count}), 0)`, count);
    }
    // Summed in two halves, because all owners' spend together can pass 64 bits.
    query.addSelect('CAST(COALESCE(SUM(total.cost / 1000000), 0) AS text)', 'micro');
    query.addSelect('CAST(COALESCE(SUM(total.cost % 1000000), 0) AS text)', 'pico');
    for (const [name, value] of Object.entries<unknown>({ ...filter })) {
      if (value !== undefined) query.andWhere(CONDITIONS[name as keyof SpendFilter], { [name]: value });
    }
    return query;
  }
}

async function readTotals<By extends SpendDimension>(
  query: SelectQueryBuilder<SpendTotalEntity>,
): Promise<GroupedTotal<By>[]> {
  const rows = await query.getRawMany<{ micro: string; pico: string }>();
  return rows.map(
    ({ micro, pico, ...row }) => ({ ...row, cost: BigInt(micro) * 1_000_000n + BigInt(pico) }) as GroupedTotal<By>,
  );
}
