import { Injectable } from '@nestjs/common';
import { Database } from '../../database/database.js';
import { defineWrite } from '../../database/write.js';

export const insertChild = defineWrite(
  'insert_child',
  { task: 'integer', parent: 'integer', root: 'integer' },
  { sql: 'INSERT INTO child_tasks (task, parent, root) VALUES (:task, :parent, :root)' },
);

@Injectable()
export class ChildStore {
  constructor(private readonly database: Database) {}

  /** The children that wait for an answer from a parent that no longer runs. */
  async forsakenIds(): Promise<string[]> {
    const rows = await this.database.reader.query<{ id: string }[]>(
      `SELECT child.id FROM tasks child JOIN child_tasks link ON link.task = child.serial
        WHERE child.finished_at IS NULL AND child.state <> 'working'
        AND NOT EXISTS (SELECT 1 FROM tasks parent WHERE parent.serial = link.parent AND parent.state = 'working')`,
    );
    return rows.map(({ id }) => id);
  }
}
