import { NewTables } from './new-tables.js';
import { belongsToTask } from './tasks.js';

export class Conductor1798848007000 extends NewTables {
  readonly name = 'Conductor1798848007000';

  protected readonly tables = {
    conductor_jobs: `"id" text PRIMARY KEY NOT NULL, "state" text NOT NULL, "details" text NOT NULL,
      "event" bigint NOT NULL, "known_since" bigint NOT NULL, "heard_at" bigint NOT NULL, "task" integer,
      "task_id" text, "ours" integer NOT NULL, "cancel_after" bigint`,
    conductor_submissions: `"task" integer PRIMARY KEY NOT NULL, "sent_at" bigint,
      ${belongsToTask('conductor_submissions')}`,
  };

  protected override readonly indexes = [
    `UNIQUE INDEX "conductor_jobs_by_task" ON "conductor_jobs" ("task_id")`,
    `INDEX "conductor_jobs_by_state" ON "conductor_jobs" ("state", "heard_at")`,
  ];
}
