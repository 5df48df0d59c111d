import { Column, Entity, Index, PrimaryColumn } from 'typeorm';
import type { TaskState } from '../task-state.js';

export const USUAL_SKILL = 'smart-routing';

// Conditions of partial indexes, which spare the usual task their cost. A query must repeat one word for word.
export const OF_OTHER_SKILLS = `skill <> '${USUAL_SKILL}'`;
// Not `IN`, for which SQLite would build a table each time that a task is written.
export const UNSUCCESSFUL = "(state = 'failed' OR state = 'rejected' OR state = 'canceled')";

/** Times are milliseconds since 1970. */
@Entity('tasks')
@Index('tasks_by_fingerprint', ['fingerprint'], { unique: true, where: 'fingerprint IS NOT NULL' })
@Index('tasks_by_context', ['contextId', 'owner'])
@Index('tasks_by_owner', ['owner', 'serial'])
@Index('tasks_by_update', ['owner', 'updatedAt'])
@Index('tasks_unfinished', ['expiresAt'], { where: 'finished_at IS NULL' })
@Index('tasks_by_creation', ['createdAt'])
@Index('tasks_unsuccessful', ['serial', 'state'], { where: UNSUCCESSFUL })
@Index('tasks_unsuccessful_by_update', ['owner', 'updatedAt'], { where: UNSUCCESSFUL })
@Index('tasks_of_other_skills', ['skill', 'serial'], { where: OF_OTHER_SKILLS })
export class TaskEntity {
  @PrimaryColumn('integer') serial!: number;
  /** Not indexed: `TaskIds` finds the serial in it. */
  @Column('text') id!: string;
  @Column('text') owner!: string;
  /** JSON, because a caller may choose it and any text must come back as sent. */
  @Column('simple-json', { name: 'context_id' }) contextId!: string;
  @Column('text') skill!: string;
  /** A hash of the first send, by which a retry finds this task. */
  @Column('text', { nullable: true }) fingerprint!: string | null;
  @Column('text') state!: TaskState;
  /** The number of the last event. Every write is conditional on it. */
  @Column('integer') revision!: number;
  @Column('bigint', { name: 'created_at' }) createdAt!: number;
  /** The time of the last status. */
  @Column('bigint', { name: 'updated_at' }) updatedAt!: number;
  @Column('bigint', { name: 'expires_at' }) expiresAt!: number;
  @Column('bigint', { name: 'finished_at', nullable: true }) finishedAt!: number | null;
  @Column('integer') node!: number;
  @Column('simple-json', { nullable: true }) checkpoint!: unknown;
}
