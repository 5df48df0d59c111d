import { NewTables } from './new-tables.js';
import { belongsToTask } from './tasks.js';

export class Mcp1798848008500 extends NewTables {
  readonly name = 'Mcp1798848008500';

  protected readonly tables = {
    mcp_calls: `"id" text PRIMARY KEY NOT NULL, "task" integer NOT NULL, "last_event" integer NOT NULL,
      ${belongsToTask('mcp_calls')}`,
  };

  protected override readonly indexes = [`INDEX "mcp_calls_by_task" ON "mcp_calls" ("task")`];
}
