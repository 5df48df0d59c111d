import { join } from 'node:path';
import { describe, expect, it, jest } from '@jest/globals';
import { DataSource } from 'typeorm';
import { Database } from '../../src/database/database.js';
import { sqliteOptions } from '../../src/database/sqlite/driver.js';
import { defineWrite, StorageUnavailable, WriteConflict } from '../../src/database/write.js';
import { ENTITIES } from '../../src/entities.js';
import { complete } from '../../src/index.js';
import { billedFor } from '../routing/helpers.js';
import { answerOf, say } from '../support/agent.js';
import { cleanUp, startWithProvider, temporaryFolder } from '../support/signalbox.js';
import { databaseIn, onSqlite, query } from '../support/sql.js';
import { eventually } from '../support/waiting.js';
import { startPuppet, stateOf, times } from '../tasks/helpers.js';

const INSERT = 'INSERT INTO settings (name, value) VALUES (:name, :value)';
const parameters = { name: 'text', value: 'json' } as const;
const insertWrite = defineWrite('test_insert', parameters, { sql: INSERT });
const claimWrite = defineWrite('test_claim', parameters, { sql: `${INSERT} ON CONFLICT DO NOTHING`, mustChange: true });
const insert = (name: string | null, value = '1') => insertWrite({ name, value });
const claim = (name: string) => claimWrite({ name, value: '1' });

async function openDatabase() {
  const folder = temporaryFolder();
  const database = await Database.open((await databaseIn(folder)).DATABASE_URL, ENTITIES);
  cleanUp(() => database.onApplicationShutdown());
  const names = async () => (await query(folder, 'SELECT name FROM settings ORDER BY name')).map(({ name }) => name);
  return { database, names };
}

describe('a group of writes', () => {
  it.each([
    ['a conflict', claim('a'), true],
    ['a duplicate key', insert('a'), false],
    ['a missing value', insert(null), false],
  ])('loses only the operation with %s, and all of that', async (_name, bad, conflict) => {
    const { database, names } = await openDatabase();
    const operations = [[insert('a')], [insert('lost'), bad], [claim('b')], [insert('lost too'), bad], [insert('c')]];
    const errors = await Promise.all(
      operations.map((writes) => database.commit(writes).catch((error: unknown) => error)),
    );
    expect(errors.map(Boolean)).toEqual([false, true, false, true, false]);
    expect(errors[1] instanceof WriteConflict).toBe(conflict);
    expect(await names()).toEqual(['a', 'b', 'c']);
  });

  it('takes work in proportion to its size when it is full of conflicts', async () => {
    const { database, names } = await openDatabase();
    const commit = jest.spyOn((database as any).connections.writer, 'commit');
    const operations = times(400, (index) => [insert(`with ${index}`), claim(`claim ${index >> 2}`)]);
    const results = await Promise.allSettled(operations.map((writes) => database.commit(writes)));
    expect(results.map((result: any) => result.reason instanceof WriteConflict)).toEqual(
      times(400, (index) => index % 4 > 0),
    );
    expect(await names()).toHaveLength(200);
    expect(commit.mock.calls.flat(2).length).toBeLessThan(400 * 32);
  });

  it('is flushed by a shutdown, after which writes are refused', async () => {
    const { database, names } = await openDatabase();
    const committed = database.commit([insert('a')]);
    await database.onApplicationShutdown();
    await committed;
    await expect(database.commit([insert('b')])).rejects.toBeInstanceOf(StorageUnavailable);
    expect(await names()).toEqual(['a']);
  });

  onSqlite(it)('cannot be bypassed through the reading connection', async () => {
    const { database } = await openDatabase();
    await expect(database.reader.query('DELETE FROM settings')).rejects.toThrow(/readonly/);
    expect(await database.reader.query('PRAGMA journal_mode')).toEqual([{ journal_mode: 'wal' }]);
  });

  it('stores 200 parallel sends, of which a tenth fail upstream', async () => {
    const { agent, provider, folder } = await startWithProvider(({ prompt }) =>
      prompt.endsWith('0') ? { error: { status: 400, message: 'Bad parameter' } } : { text: prompt },
    );
    const tasks = await Promise.all(times(200, (index) => agent.send(`${index}`)));
    expect(tasks.map(answerOf)).toEqual(times(200, (index) => (index % 10 ? `${index}` : '')));
    expect((await agent.result('ListTasks', {})).totalSize).toBe(200);
    expect((await agent.result('ListTasks', { status: 'TASK_STATE_COMPLETED' })).totalSize).toBe(180);
    const [ledger] = await query(folder, 'SELECT COUNT(*) AS calls, SUM(cost) / 1e6 AS cost FROM ledger');
    expect([provider.callCount, +ledger.calls, +ledger.cost]).toEqual([200, 180, billedFor(provider.calls)]);
  });
});

onSqlite(describe)('a database that another program has locked', () => {
  it('gives 503, reveals nothing uncommitted, and then recovers with nothing lost', async () => {
    const server = await startPuppet();
    const { agent, begin, runs, folder } = server;
    const { id, task, finish } = await begin('before');
    const locker = await new DataSource(sqliteOptions(join(folder, 'db.sqlite'))).initialize();
    cleanUp(() => locker.destroy());
    await locker.query('BEGIN IMMEDIATE');

    task.emitText('written during the outage');
    finish(complete());
    const refused = await agent.post('SendMessage', say('during'));
    expect([refused.status, refused.headers.get('retry-after')]).toEqual([503, '1']);
    expect(await refused.text()).toMatch(/database cannot be written/);
    expect(stateOf(await agent.get(id))).toBe('working');

    await locker.query('ROLLBACK');
    await eventually(async () => expect(stateOf(await agent.get(id))).toBe('completed'));
    await begin('after');
    expect(runs).toEqual(['before', 'after']);
    await server.close();

    const restarted = await startPuppet({ folder });
    const stored = await restarted.agent.get(id);
    expect([stateOf(stored), answerOf(stored)]).toEqual(['completed', 'written during the outage']);
    expect((await restarted.agent.result('ListTasks', {})).totalSize).toBe(2);
  });
});
