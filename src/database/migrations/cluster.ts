import { NewTables } from './new-tables.js';
import { belongsToTask } from './tasks.js';

export class Cluster1798848006000 extends NewTables {
  readonly name = 'Cluster1798848006000';

  protected readonly tables = {
    nodes: `"id" integer PRIMARY KEY NOT NULL, "name" text NOT NULL, "lease_until" bigint NOT NULL,
      "last_batch" bigint NOT NULL, "last_conflicts" text NOT NULL`,
    topics: `"name" text PRIMARY KEY NOT NULL, "version" integer NOT NULL`,
    rate_windows: `"caller" text PRIMARY KEY NOT NULL, "ends_at" bigint NOT NULL, "requests" integer NOT NULL`,
    provider_facts: `"provider" text NOT NULL, "subject" text NOT NULL, "node" integer NOT NULL,
      "version" integer NOT NULL, "at" bigint NOT NULL, "body" text NOT NULL, PRIMARY KEY ("provider", "subject")`,
    task_orders: `"id" text PRIMARY KEY NOT NULL, "task" integer NOT NULL, "at" bigint NOT NULL, "body" text NOT NULL,
      ${belongsToTask('task_orders')}`,
  };

  protected override readonly indexes = [`INDEX "task_orders_by_task" ON "task_orders" ("task")`];

  protected override readonly postgresIndexes = [
    `INDEX "tasks_active" ON "tasks" ("state", "owner") WHERE state IN ('submitted', 'working')`,
    `INDEX "spend_holds_by_owner" ON "spend_holds" ("owner")`,
    `INDEX "spend_totals_by_owner" ON "spend_totals" ("owner", "day")`,
  ];
}
