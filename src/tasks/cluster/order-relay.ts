import { Injectable } from '@nestjs/common';
import { Subject } from 'rxjs';
import { Cluster } from '../../cluster/cluster.js';
import { Unavailable } from '../../common/errors.js';
import { Database } from '../../database/database.js';
import { announce } from '../../database/peers.js';
import { defineWrite, type Write } from '../../database/write.js';
import { OpenTasks } from '../engine/open-tasks.js';
import type { TaskJournal } from '../engine/task-journal.js';
import { carryOut, type Order, placeOfOrder } from '../engine/task-order.js';
import { TaskRunner } from '../engine/task-runner.js';
import { isActive } from '../task-state.js';

/** How long the node that runs a task has to answer. A live one takes a few milliseconds. */
const PATIENCE = 1500;

const postOrder = defineWrite(
  'post_order',
  { id: 'text', task: 'integer', body: 'json' },
  { sql: 'INSERT INTO task_orders (id, task, at, body) VALUES (:id, :task, :now, :body) ON CONFLICT (id) DO NOTHING' },
  ...announce('orders'),
);

const withdrawOrder = defineWrite('withdraw_order', { id: 'text' }, { sql: 'DELETE FROM task_orders WHERE id = :id' });

/** A silent node may miss the notification too, and does not poll the tasks that it runs. This has it look at them. */
const overrule = defineWrite('overrule_node', {}, ...announce('overruled'));

const FOR_THIS_NODE = `SELECT tasks.id, task_orders.body FROM task_orders JOIN tasks ON tasks.serial = task_orders.task
  WHERE tasks.node = $1 AND tasks.state = 'working' ORDER BY task_orders.at`;

/**
 * Passes changes to the node that runs a task. It alone knows the task's latest text and cost, so a race with the
 * skill is settled there, as it is on a single server.
 */
@Injectable()
export class OrderRelay {
  /** The serial of a task for which writes were stored along with an order, and so with no change of this node's. */
  readonly storedAlongside = new Subject<number>();

  constructor(
    private readonly cluster: Cluster,
    private readonly database: Database,
    private readonly openTasks: OpenTasks,
    private readonly runner: TaskRunner,
  ) {
    cluster.follow('orders', () => this.carryOutOwn());
  }

  /**
   * For a task that runs elsewhere. Resolves once the order is in its log, or else may be carried out here: the task
   * has stopped running there, or its node is silent and the order ends its turn anyway.
   */
  async pass(order: Order, journal: TaskJournal, alongside: Write[] = []): Promise<void> {
    const settled = () => !journal.runsElsewhere || placeOfOrder(journal, order.id) !== -1;
    if (settled()) return;
    const { id } = order;
    await this.database.commit([
      postOrder({ id, task: journal.record.serial, body: JSON.stringify(order) }),
      ...alongside,
    ]);
    if (alongside.length > 0) this.storedAlongside.next(journal.record.serial);
    try {
      await until(journal, settled);
    } finally {
      // One that is left behind is harmless, and goes with its task.
      this.database.commit([withdrawOrder({ id })]).catch(() => undefined);
    }
    if (settled()) return;
    if (order.type !== 'move' || isActive(order.state))
      throw new Unavailable('The node that runs the task does not answer');
    journal.skipLostNumbers();
    journal.addWrites([overrule({})]);
  }

  private async carryOutOwn(): Promise<void> {
    const rows = await this.database.reader.query<{ id: string; body: string }[]>(FOR_THIS_NODE, [this.cluster.node]);
    const commits = rows.map(({ id, body }) =>
      this.openTasks.use(id, undefined, (journal) => {
        if (journal.runsHere) carryOut(JSON.parse(body) as Order, journal, this.runner);
        return journal.commit();
      }),
    );
    await Promise.all(commits);
  }
}

function until(journal: TaskJournal, settled: () => boolean): Promise<void> {
  return new Promise((resolve, reject) => {
    const leave = (error?: unknown) => {
      clearTimeout(timer);
      journal.listeners.delete(listener);
      if (error instanceof Error) reject(error);
      else resolve();
    };
    const timer = setTimeout(leave, PATIENCE);
    const listener = { changed: () => void (settled() && leave()), failed: leave };
    journal.listeners.add(listener);
    if (journal.abandoned) leave(journal.abandoned);
    else listener.changed();
  });
}
