import { Column, Entity, ForeignKey, Index, PrimaryColumn } from 'typeorm';
import { TaskEntity } from '../tasks/store/task.entity.js';

/** The turn that a tool call started, so that any node can cancel it. */
@Entity('mcp_calls')
export class McpCallEntity {
  /** A hash of the caller, the session and the request id. */
  @PrimaryColumn('text') id!: string;

  @Column('integer')
  @Index('mcp_calls_by_task')
  @ForeignKey(() => TaskEntity, { name: 'mcp_calls_task', onDelete: 'CASCADE' })
  task!: number;

  /** The number of the task's last event before the call, or 0. */
  @Column('integer', { name: 'last_event' }) lastEvent!: number;
}
