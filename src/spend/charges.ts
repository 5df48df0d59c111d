import { dayOf } from '../common/calendar.js';
import type { Money } from '../common/money.js';
import { defineWrite, type Write } from '../database/write.js';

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

/** The most that a caller may spend from a UTC day on. */
export interface Ceiling {
  limit: Money;
  fromDay: number;
}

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

const checkCeiling = defineWrite(
  'check_ceiling',
  { owner: 'text', cost: 'integer', limit: 'integer', fromDay: 'integer' },
  {
    onlyIf: `:cost + (SELECT COALESCE(SUM(cost), 0) FROM spend_holds WHERE owner = :owner)
      + (SELECT COALESCE(SUM(cost), 0) FROM spend_totals WHERE owner = :owner AND day >= :fromDay) <= :limit`,
  },
);

/** In place of a node, on a hold that outlasts them all. */
export const LASTING_HOLD_NODE = -1;

const holdStep = (node: string | number) => ({
  sql: `INSERT INTO spend_holds (id, node, task, ${COLUMNS}, cost, at)
    VALUES (:id, ${node}, :task, ${VALUES}, :cost, :at)`,
});

const insertHold = defineWrite('insert_hold', { id: 'text', ...charge }, holdStep(':node'));

export const insertLastingHold = defineWrite(
  'insert_lasting_hold',
  { id: 'text', ...charge },
  holdStep(LASTING_HOLD_NODE),
);

/** Whoever deletes a hold charges for it, so a call is charged once even if its node was taken for dead. */
const deleteHold = defineWrite(
  'delete_hold',
  { id: 'text' },
  { sql: 'DELETE FROM spend_holds WHERE id = :id', mustChange: true },
);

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

/** Stores what to charge if the server dies during a call. It conflicts if that could pass the ceiling. */
export function holding(
  id: string,
  payment: Payment,
  bill: Bill,
  ceiling: Ceiling | undefined,
  insert = insertHold,
): Write[] {
  const hold = insert({ id, ...chargeValues(payment, bill, Date.now()) });
  return ceiling ? [checkCeiling({ owner: payment.owner, cost: bill.cost, ...ceiling }), hold] : [hold];
}

/** Replaces a hold, if there is one, by a charge, if there is one. It conflicts if the hold is not there. */
export function settling(holdId: string | undefined, payment: Payment, bill: Charged | undefined, at: number): Write[] {
  const writes: Write[] = holdId === undefined ? [] : [deleteHold({ id: holdId })];
  if (bill) {
    writes.push(
      insertCharge({ day: dayOf(at), estimated: Number(bill.estimated), ...chargeValues(payment, bill, at) }),
    );
  }
  return writes;
}

function chargeValues(
  { task, owner, provider, model }: Payment,
  { inputTokens, outputTokens, cost }: Bill,
  at: number,
) {
  return { task, owner, provider, model, inputTokens, outputTokens, cost, at };
}
