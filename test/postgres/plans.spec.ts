import { describe, expect, it } from '@jest/globals';
import { boundSteps } from '../../src/database/write.js';
import { advanceTask, extendTask, finishTask } from '../../src/tasks/store/task-writes.js';
import { startSignalbox } from '../support/signalbox.js';
import { onPostgres, query } from '../support/sql.js';

const FINISHED_TASKS = `INSERT INTO tasks
    (serial, id, owner, context_id, skill, state, revision, created_at, updated_at, expires_at, finished_at, node)
  SELECT n, n, 'owner', n, 'skill', 'completed', 3, n, n, n, n, 0 FROM generate_series(1, 20000) AS n`;

onPostgres(describe)("PostgreSQL's plans", () => {
  it('find the task to change by its key, even if they were made while none was running', async () => {
    const server = await startSignalbox();
    const { folder } = server;
    await server.close();
    await query(folder, FINISHED_TASKS);
    await query(folder, 'VACUUM ANALYZE tasks');
    const values = { serial: 1, from: 1, revision: 1, state: '', at: 1, expiresAt: 1 };
    for (const { definition } of [extendTask(values), advanceTask(values), finishTask(values)]) {
      const [update] = boundSteps(definition, { body: '', node: '1', now: '1' }, () => "'1'");
      expect(JSON.stringify(await query(folder, `EXPLAIN ${update!.sql}`))).toContain('using tasks_pkey');
    }
  });
});
