import { NewTables } from './new-tables.js';

export function belongsToTask(table: string): string {
  return `CONSTRAINT "${table}_task" FOREIGN KEY ("task") REFERENCES "tasks" ("serial") ON DELETE CASCADE`;
}

const UNSUCCESSFUL = "(state = 'failed' OR state = 'rejected' OR state = 'canceled')";

export class Tasks1798848000000 extends NewTables {
  readonly name = 'Tasks1798848000000';

  protected readonly tables = {
    settings: `"name" text PRIMARY KEY NOT NULL, "value" text NOT NULL`,
    tasks: `"serial" integer PRIMARY KEY NOT NULL, "id" text NOT NULL, "owner" text NOT NULL,
      "context_id" text NOT NULL, "skill" text NOT NULL, "fingerprint" text, "state" text NOT NULL,
      "revision" integer NOT NULL, "created_at" bigint NOT NULL, "updated_at" bigint NOT NULL,
      "expires_at" bigint NOT NULL, "finished_at" bigint, "node" integer NOT NULL, "checkpoint" text`,
    task_events: `"task" integer NOT NULL, "number" integer NOT NULL, "type" text NOT NULL, "body" text NOT NULL,
      ${belongsToTask('task_events')}, PRIMARY KEY ("task", "number")`,
    finished_task_counts: `"owner" text NOT NULL, "skill" text NOT NULL, "state" text NOT NULL,
      "count" integer NOT NULL, PRIMARY KEY ("owner", "skill", "state")`,
  };

  protected override readonly indexes = [
    `UNIQUE INDEX "tasks_by_fingerprint" ON "tasks" ("fingerprint") WHERE fingerprint IS NOT NULL`,
    `INDEX "tasks_by_context" ON "tasks" ("context_id", "owner")`,
    `INDEX "tasks_by_owner" ON "tasks" ("owner", "serial")`,
    `INDEX "tasks_by_update" ON "tasks" ("owner", "updated_at")`,
    `INDEX "tasks_unfinished" ON "tasks" ("expires_at") WHERE finished_at IS NULL`,
    `INDEX "tasks_by_creation" ON "tasks" ("created_at")`,
    `INDEX "tasks_unsuccessful" ON "tasks" ("serial", "state") WHERE ${UNSUCCESSFUL}`,
    `INDEX "tasks_unsuccessful_by_update" ON "tasks" ("owner", "updated_at") WHERE ${UNSUCCESSFUL}`,
    `INDEX "tasks_of_other_skills" ON "tasks" ("skill", "serial") WHERE skill <> 'smart-routing'`,
  ];
}
