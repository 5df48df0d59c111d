import { Column, Entity, PrimaryColumn } from 'typeorm';

/** A server on PostgreSQL. It can write for as long as its row exists. */
@Entity('nodes')
export class NodeEntity {
  @PrimaryColumn('integer') id!: number;
  /** The `application_name` of its writing connection. */
  @Column('text') name!: string;
  /** By the database's clock. After it, any other node may delete the row. */
  @Column('bigint', { name: 'lease_until' }) leaseUntil!: number;
  /** From these two, a node whose connection broke learns what became of its last batch. */
  @Column('bigint', { name: 'last_batch' }) lastBatch!: number;
  /** The places of the operations that the batch left out, as JSON. */
  @Column('text', { name: 'last_conflicts' }) lastConflicts!: string;
}

/** Something that each node keeps a copy of, and reads again when the version rises. */
@Entity('topics')
export class TopicEntity {
  @PrimaryColumn('text') name!: string;
  @Column('integer') version!: number;
}
