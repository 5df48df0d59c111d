import { Column, Entity, ForeignKey, Index, PrimaryColumn } from 'typeorm';
import type { Order } from '../engine/task-order.js';
import { TaskEntity } from '../store/task.entity.js';

/** A change on its way to the node that runs the task. */
@Entity('task_orders')
export class TaskOrderEntity {
  @PrimaryColumn('text') id!: string;

  @Column('integer')
  @Index('task_orders_by_task')
  @ForeignKey(() => TaskEntity, { name: 'task_orders_task', onDelete: 'CASCADE' })
  task!: number;

  @Column('bigint') at!: number;
  @Column('simple-json') body!: Order;
}
