import { Column, Entity, ForeignKey, Index, PrimaryColumn } from 'typeorm';
import { TaskEntity } from '../../tasks/store/task.entity.js';
import type { JobDetails, JobState } from './protocol.js';

/** What is known of a job on the hub. It outlives its task, so that a cancel is delivered and a replay recognised. */
@Entity('conductor_jobs')
@Index('conductor_jobs_by_task', ['taskId'], { unique: true })
@Index('conductor_jobs_by_state', ['state', 'heardAt'])
export class JobEntity {
  /** The hub's. */
  @PrimaryColumn('text') id!: string;
  @Column('text') state!: JobState;
  @Column('simple-json') details!: JobDetails;
  /** The number of the last event that was applied. */
  @Column('bigint') event!: number;
  @Column('bigint', { name: 'known_since' }) knownSince!: number;
  @Column('bigint', { name: 'heard_at' }) heardAt!: number;
  /** The task's serial, which SQLite may give out again after a purge. Its id is never reused. */
  @Column('integer', { nullable: true }) task!: number | null;
  @Column('text', { name: 'task_id', nullable: true }) taskId!: string | null;
  /** 1 if this server submitted it. */
  @Column('integer') ours!: number;
  /** When a cancel may next be tried. Null once the hub has taken one. */
  @Column('bigint', { name: 'cancel_after', nullable: true }) cancelAfter!: number | null;
}

/** Stored before a job is sent to the hub, and removed when its id is. While it stands, the task sends no other. */
@Entity('conductor_submissions')
export class SubmissionEntity {
  @PrimaryColumn('integer')
  @ForeignKey(() => TaskEntity, { name: 'conductor_submissions_task', onDelete: 'CASCADE' })
  task!: number;

  /** Null once no answer can come. */
  @Column('bigint', { name: 'sent_at', nullable: true }) sentAt!: number | null;
}
