import { Column, Entity, ForeignKey, Index, PrimaryColumn } from 'typeorm';

/** Says which task started another. All three are serials. */
@Entity('child_tasks')
export class ChildTaskEntity {
  @PrimaryColumn('integer')
  @ForeignKey('tasks', 'serial', { name: 'child_tasks_task', onDelete: 'CASCADE' })
  task!: number;

  @Column('integer') @Index('child_tasks_by_parent') parent!: number;
  /** The ancestor that a caller started. */
  @Column('integer') root!: number;
}
