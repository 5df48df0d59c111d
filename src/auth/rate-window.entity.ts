import { Column, Entity, PrimaryColumn } from 'typeorm';

/** A caller's requests in its current minute, on all nodes. */
@Entity('rate_windows')
export class RateWindowEntity {
  @PrimaryColumn('text') caller!: string;
  @Column('bigint', { name: 'ends_at' }) endsAt!: number;
  @Column('integer') requests!: number;
}
