import { NewTables } from './new-tables.js';
import { belongsToTask } from './tasks.js';

const CHARGE = `"owner" text NOT NULL, "provider" text NOT NULL, "model" text NOT NULL,
  "input_tokens" bigint NOT NULL, "output_tokens" bigint NOT NULL`;

export class Routing1798848001000 extends NewTables {
  readonly name = 'Routing1798848001000';

  protected readonly tables = {
    spend_holds: `"id" text PRIMARY KEY NOT NULL, "node" integer NOT NULL, "task" integer NOT NULL,
      ${CHARGE}, "cost" bigint, "at" bigint NOT NULL`,
    ledger: `"serial" integer PRIMARY KEY NOT NULL, "task" integer NOT NULL, ${CHARGE}, "cost" bigint,
      "estimated" integer NOT NULL, "at" bigint NOT NULL, ${belongsToTask('ledger')}`,
    spend_totals: `"day" integer NOT NULL, ${CHARGE}, "cost" bigint NOT NULL, "requests" integer NOT NULL,
      "estimated_requests" integer NOT NULL, "unpriced_requests" integer NOT NULL,
      PRIMARY KEY ("day", "owner", "provider", "model")`,
    routing_decisions: `"serial" integer PRIMARY KEY NOT NULL, "task" integer NOT NULL, "body" text NOT NULL,
      ${belongsToTask('routing_decisions')}`,
  };

  protected override readonly indexes = [
    `INDEX "ledger_by_task" ON "ledger" ("task")`,
    `INDEX "routing_decisions_by_task" ON "routing_decisions" ("task")`,
  ];
}
