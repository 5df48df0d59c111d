import { Column, Entity, ForeignKey, Index, PrimaryColumn } from 'typeorm';

// A `cost` is in picodollars, and null where the price is unknown. Read it as text: it can pass 2^53.

abstract class Tokens {
  @Column('bigint', { name: 'input_tokens' }) inputTokens!: number;
  @Column('bigint', { name: 'output_tokens' }) outputTokens!: number;
}

abstract class Charge extends Tokens {
  @Column('text') owner!: string;
  @Column('text') provider!: string;
  @Column('text') model!: string;
  @Column('bigint', { nullable: true }) cost!: string | null;
  @Column('bigint') at!: number;
}

/** A call that is under way, and what is charged for it if the server dies before it is settled. */
@Entity('spend_holds')
export class HoldEntity extends Charge {
  @PrimaryColumn('text') id!: string;
  @Column('integer') node!: number;
  @Column('integer') task!: number;
}

/** One billed call. It is purged with its task. */
@Entity('ledger')
export class LedgerEntity extends Charge {
  @PrimaryColumn('integer') serial!: number;

  @Column('integer')
  @Index('ledger_by_task')
  @ForeignKey('tasks', 'serial', { name: 'ledger_task', onDelete: 'CASCADE' })
  task!: number;

  /** 1 if the provider never reported the usage. */
  @Column('integer') estimated!: number;
}

/** The ledger summed by UTC day. It is never purged, so budgets and reports outlive the tasks. */
@Entity('spend_totals')
export class SpendTotalEntity extends Tokens {
  @PrimaryColumn('integer') day!: number;
  @PrimaryColumn('text') owner!: string;
  @PrimaryColumn('text') provider!: string;
  @PrimaryColumn('text') model!: string;
  @Column('bigint') cost!: string;
  @Column('integer') requests!: number;
  @Column('integer', { name: 'estimated_requests' }) estimatedRequests!: number;
  @Column('integer', { name: 'unpriced_requests' }) unpricedRequests!: number;
}
