import { NewTables } from './new-tables.js';
import { belongsToTask } from './tasks.js';

export class Delegation1798848008000 extends NewTables {
  readonly name = 'Delegation1798848008000';

  protected readonly tables = {
    child_tasks: `"task" integer PRIMARY KEY NOT NULL, "parent" integer NOT NULL, "root" integer NOT NULL,
      ${belongsToTask('child_tasks')}`,
    remote_calls: `"task_id" text PRIMARY KEY NOT NULL, "task" integer NOT NULL, "body" text NOT NULL`,
  };

  protected override readonly indexes = [`INDEX "child_tasks_by_parent" ON "child_tasks" ("parent")`];
}
