import { Column, Entity, PrimaryColumn } from 'typeorm';

/** A task's dealings with another agent. It may hold money, so it is not purged with the task, but once it is closed. */
@Entity('remote_calls')
export class RemoteCallEntity {
  @PrimaryColumn('text', { name: 'task_id' }) taskId!: string;
  /** Its serial. */
  @Column('integer') task!: number;
  /** A `RemoteCall`. */
  @Column('text') body!: string;
}
