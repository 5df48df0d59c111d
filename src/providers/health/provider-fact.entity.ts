import { Column, Entity, PrimaryColumn } from 'typeorm';

/** The last thing that any node learnt about one side of a provider's health. */
@Entity('provider_facts')
export class ProviderFactEntity {
  /** A keyed hash of its settings, so that what was true of an old key is not believed of a new one. */
  @PrimaryColumn('text') provider!: string;
  @PrimaryColumn('text') subject!: string;
  @Column('integer') node!: number;
  /** Of the topic `health`, when the row was written. */
  @Column('integer') version!: number;
  @Column('bigint') at!: number;
  @Column('text') body!: string;
}
