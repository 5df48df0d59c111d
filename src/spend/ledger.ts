import { Injectable } from '@nestjs/common';
import type { SelectQueryBuilder } from 'typeorm';
import { dayOf } from '../common/calendar.js';
import type { Money } from '../common/money.js';
import { Database } from '../database/database.js';
import { defineWrite, type Write } from '../database/write.js';
import { HoldEntity, LedgerEntity, SpendTotalEntity } from './spend.entities.js';

/** Who pays for a call, and to whom. */
export interface Payment {
  /** Its serial. */
  task: number;
  owner: string;
  provider: string;
  model: string;
}

export interface Bill {
  inputTokens: number;
  outputTokens: number;
  /** Null if the price is unknown. */
  cost: Money | null;
}

export type Charged = Bill & { estimated: boolean };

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

const charge = {
  task: 'integer',
  owner: 'text',
  provider: 'text',
  model: 'text',
  inputTokens: 'integer',
  outputTokens: 'integer',
  cost: 'integer',
  at: 'integer',
} as const;

const COLUMNS = 'owner, provider, model, input_tokens, output_tokens';
const VALUES = ':owner, :provider, :model, :inputTokens, :outputTokens';

const insertHold = defineWrite(
  'insert_hold',
  { id: 'text', ...charge },
  { sql: `INSERT INTO spend_holds (id, task, ${COLUMNS}, cost, at) VALUES (:id, :task, ${VALUES}, :cost, :at)` },
);

const deleteHold = defineWrite('delete_hold', { id: 'text' }, { sql: 'DELETE FROM spend_holds WHERE id = :id' });

const SUMMED = ['input_tokens', 'output_tokens', 'cost', 'requests', 'estimated_requests', 'unpriced_requests'];

const insertCharge = defineWrite(
  'insert_charge',
  { ...charge, day: 'integer', estimated: 'integer' },
  {
    sql: `INSERT INTO ledger (task, ${COLUMNS}, cost, estimated, at)
      SELECT serial, ${VALUES}, :cost, :estimated, :at FROM tasks WHERE serial = :task`,
  },
  {
    sql: `INSERT INTO spend_totals (day, ${COLUMNS}, cost, requests, estimated_requests, unpriced_requests)
      VALUES (:day, ${VALUES}, COALESCE(:cost, 0), 1, :estimated, CASE WHEN :cost IS NULL THEN 1 ELSE 0 END)
      ON CONFLICT (day, owner, provider, model) DO UPDATE SET
      ${SUMMED.map((column) => `${column} = spend_totals.${column} + excluded.${column}`).join(', ')}`,
  },
);

/** The stored record of spend. */
@Injectable()
export class Ledger {
  constructor(private readonly database: Database) {}

  hold(id: string, payment: Payment, bill: Bill): Promise<void> {
    return this.database.commit([insertHold({ id, ...chargeValues(payment, bill, Date.now()) })]);
  }

  /** Replaces a hold, if one was stored, by a charge, if there is one. */
  settle(
    holdId: string | undefined,
    payment: Payment,
    bill: Charged | undefined,
    at: number,
    onError: (error: unknown) => void,
  ): void {
    this.database.commitEventually(this.settlement(holdId, payment, bill, at), onError);
  }

  private settlement(holdId: string | undefined, payment: Payment, bill: Charged | undefined, at: number): Write[] {
    const writes: Write[] = holdId === undefined ? [] : [deleteHold({ id: holdId })];
    if (bill) {
      writes.push(
        insertCharge({ day: dayOf(at), estimated: Number(bill.estimated), ...chargeValues(payment, bill, at) }),
      );
    }
    return writes;
  }

  /** Charges the calls that a crash left open, and returns how many there were. */
  async settleOpenHolds(): Promise<number> {
    const { entities, raw } = await this.database.reader
      .createQueryBuilder(HoldEntity, 'hold')
      .addSelect('CAST(hold.cost AS text)', 'exact')
      .getRawAndEntities<{ exact: string | null }>();
    await this.database.commit(
      entities.flatMap((hold, index) => {
        const exact = raw[index]?.exact;
        const { inputTokens, outputTokens } = hold;
        return this.settlement(
          hold.id,
          hold,
          { inputTokens, outputTokens, cost: exact ? BigInt(exact) : null, estimated: true },
          hold.at,
        );
      }),
    );
    return entities.length;
  }

  async spentOn(task: number): Promise<Money> {
    const row = await this.database.reader
      .createQueryBuilder(LedgerEntity, 'ledger')
      .select('CAST(COALESCE(SUM(ledger.cost), 0) AS text)', 'cost')
      .where({ task })
      .getRawOne<{ cost: string }>();
    return BigInt(row?.cost ?? 0);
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

function chargeValues(
  { task, owner, provider, model }: Payment,
  { inputTokens, outputTokens, cost }: Bill,
  at: number,
) {
  return { task, owner, provider, model, inputTokens, outputTokens, cost, at };
}
