import { Column, Entity, ForeignKey, Index, PrimaryColumn } from 'typeorm';
import { TaskEntity } from '../tasks/store/task.entity.js';
import type { PushVersion } from './push-config.js';

/** A config and its place in the task's log. The log is the outbox: all after the cursor is still to be sent. */
@Entity('push_configs')
@Index('push_configs_by_key', ['key'], { unique: true })
@Index('push_configs_by_state', ['state', 'attemptedAt'])
export class PushConfigEntity {
  @PrimaryColumn('integer')
  @ForeignKey(() => TaskEntity, { name: 'push_configs_task', onDelete: 'CASCADE' })
  task!: number;

  @PrimaryColumn('text') id!: string;
  /** New each time the config is set, so that an attempt made for the old one cannot change it. */
  @Column('text') key!: string;
  @Column('text') version!: PushVersion;
  /** The origin of the URL. */
  @Column('text') receiver!: string;
  /** The `PushTarget`, encrypted. */
  @Column('text') sealed!: string;
  @Column('bigint', { name: 'set_at' }) setAt!: number;
  @Column('text') state!: 'live' | 'done' | 'failed';
  /** The number of the last event that the receiver took. */
  @Column('integer') cursor!: number;
  /** The task's last event at that time, or null if it has taken none. Text and progress are merged only up to here, so that a repeat is identical. */
  @Column('integer', { nullable: true }) horizon!: number | null;
  /** Failed attempts at the next notification. */
  @Column('integer') attempts!: number;
  @Column('bigint', { name: 'failing_since', nullable: true }) failingSince!: number | null;
  @Column('bigint', { name: 'attempted_at', nullable: true }) attemptedAt!: number | null;
  @Column('bigint', { name: 'retry_at', nullable: true }) retryAt!: number | null;
  @Column('text', { name: 'last_error', nullable: true }) lastError!: string | null;
}
