import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { Database } from '../../src/database/database.js';
import { TaskIds } from '../../src/database/task-ids.js';
import { ENTITIES } from '../../src/entities.js';
import { say } from '../support/agent.js';
import { startWithProvider, temporaryFolder } from '../support/signalbox.js';
import { databaseIn } from '../support/sql.js';

const UUID_V4 = /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/;

async function idsIn(folder: string) {
  const database = await Database.open((await databaseIn(folder)).DATABASE_URL, ENTITIES);
  return TaskIds.open(database).finally(() => database.onApplicationShutdown());
}

describe('a task id', () => {
  it('is a version 4 UUID that gives its serial back, after a restart too', async () => {
    const folder = temporaryFolder();
    const [before, after] = [await idsIn(folder), await idsIn(folder)];
    const property = fc.property(fc.integer({ min: 1, max: 2 ** 48 - 1 }), (serial) => {
      const id = before.idFor(serial);
      expect(id).toMatch(UUID_V4);
      expect(after.keyOf(id)).toEqual({ id, serial });
    });
    fc.assert(property, { seed: 7, numRuns: 500 });
  });

  it('hides its serial from whoever lacks the key', async () => {
    const [ours, theirs] = [await idsIn(temporaryFolder()), await idsIn(temporaryFolder())];
    const ids = Array.from({ length: 50 }, () => ours.idFor(1));
    expect(new Set(ids.map((id) => id.slice(0, 13))).size).toBe(50);
    expect(new Set(ids.map((id) => theirs.keyOf(id).serial)).size).toBe(50);
  });

  it('cannot be guessed from the serial', async () => {
    const { agent, app } = await startWithProvider();
    const { task } = await agent.result('SendMessage', say('Hello'));
    const ids = app.get(TaskIds);
    const guess = ids.idFor(ids.keyOf(task.id).serial);
    expect((await agent.call('GetTask', { id: guess })).error.code).toBe(-32001);
  });
});
