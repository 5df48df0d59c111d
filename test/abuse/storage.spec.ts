import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import pg from 'pg';
import { Database } from '../../src/database/database.js';
import { startPostgres } from '../postgres/throwaway.js';
import { answerOf, say } from '../support/agent.js';
import { cleanUp, providerSettings, startProvider, startSignalbox, startWithProvider } from '../support/signalbox.js';
import { onPostgres, onSqlite, query } from '../support/sql.js';
import { eventually, gate } from '../support/waiting.js';
import { stateOf } from '../tasks/helpers.js';
import { spawnCapped } from './helpers.js';

/** In blocks of 512 bytes, or of 1,024 in some shells. */
const FILE_LIMIT = 'ulimit -f 4096';

onSqlite(describe)('a full disk', () => {
  it('gives 503 with the cause, serves reads, and loses no task that it acknowledged', async () => {
    const provider = await startProvider(() => ({ text: 'fine' }));
    const settings = { providers: [providerSettings('a', provider)] };
    const server = await spawnCapped({ settings }, `${FILE_LIMIT}; exec "$@"`);
    const acknowledged: string[] = [];
    let reply;
    while (
      acknowledged.length < 500 &&
      (reply = await server.agent.call('SendMessage', say('x'.repeat(20_000)))).result
    )
      acknowledged.push(reply.result.task.id);

    expect([reply.status, reply.error.message]).toEqual([503, expect.stringMatching(/cannot be written: .*disk/)]);
    expect(answerOf(await server.agent.get(acknowledged[0]!))).toBe('fine');
    await server.printed(/database cannot be written/);
    await server.kill('SIGTERM');

    const { agent } = await startSignalbox({ folder: server.folder, settings });
    for (const id of acknowledged) expect(answerOf(await agent.get(id))).toBe('fine');
    expect(await query(server.folder, 'PRAGMA integrity_check')).toEqual([{ integrity_check: 'ok' }]);
  });
});

onSqlite(describe)('a database', () => {
  it.each([
    ['is full', 'max_page_count = 1', 'max_page_count = 1000000', /disk is full/],
    ['turns read-only', 'query_only = ON', 'query_only = OFF', /readonly/],
  ])('that %s keeps a running answer and its charge until it recovers', async (_name, fault, cure, cause) => {
    const [answer, text] = [gate(), 'word '.repeat(10_000)];
    const { agent, app, provider, folder } = await startWithProvider(() =>
      answer.opened.then(() => ({ chunks: [text] })),
    );
    const writer = app.get<Database, any>(Database).connections.writer.source;
    const { id } = await agent.start('hi');
    const [call] = await provider.waitForCalls(1).then(() => provider.calls);
    await writer.query(`PRAGMA ${fault}`);
    answer.open();
    await call!.closed;
    expect(await agent.call('SendMessage', say(text))).toMatchObject({
      status: 503,
      error: { message: expect.stringMatching(cause) },
    });
    expect(stateOf(await agent.get(id))).toBe('working');

    await writer.query(`PRAGMA ${cure}`);
    await eventually(async () => {
      const task = await agent.get(id);
      expect([stateOf(task), answerOf(task)]).toEqual(['completed', text]);
      expect(await query(folder, 'SELECT estimated FROM ledger')).toEqual([{ estimated: 0 }]);
    });
    expect(provider.callCount).toBe(1);
  });

  it('that is read-only from the start stops it with the path and the cause', async () => {
    const first = await startSignalbox();
    await first.close();
    // SQLite only reads a file of a later write version. Permissions would not bind root.
    const path = join(first.folder, 'db.sqlite');
    writeFileSync(path, readFileSync(path).fill(3, 18, 19));
    await expect(startSignalbox({ folder: first.folder })).rejects.toThrow(
      /Cannot open the database .*db\.sqlite.*readonly/,
    );
  });
});

onPostgres(describe)('a PostgreSQL database', () => {
  const FULL = `CREATE FUNCTION fill() RETURNS trigger LANGUAGE plpgsql
      AS $$ BEGIN RAISE disk_full USING MESSAGE = 'No space left on device'; END $$;
    CREATE TRIGGER fill BEFORE INSERT ON task_events EXECUTE FUNCTION fill()`;
  const readOnly = (setting: string) => [
    `ALTER SYSTEM SET default_transaction_read_only TO ${setting}`,
    'SELECT pg_reload_conf()',
  ];

  it.each([
    ['is full', [FULL], ['DROP TRIGGER fill ON task_events'], /No space left/],
    ['turns read-only', readOnly('on'), readOnly('off'), /read-only/],
    ['is locked', ['BEGIN; LOCK TABLE task_events IN SHARE MODE'], ['ROLLBACK'], /lock timeout/],
  ])('that %s says so, and keeps a running answer until it recovers', async (_name, fault, cure, cause) => {
    const postgres = await startPostgres();
    cleanUp(() => postgres.remove());
    const operator = new pg.Client(postgres.url);
    await operator.connect();
    cleanUp(() => operator.end());
    const answer = gate();
    const script = ({ prompt }) =>
      prompt === 'held' ? answer.opened.then(() => ({ text: 'kept' })) : { text: 'fine' };
    const { agent, provider } = await startWithProvider(script, { env: { DATABASE_URL: postgres.url } });
    const { id } = await agent.start('held');
    const [call] = await provider.waitForCalls(1);
    for (const sql of fault) await operator.query(sql);
    await eventually(async () =>
      expect(await agent.call('SendMessage', say('during'))).toMatchObject({
        status: 503,
        error: { message: expect.stringMatching(cause) },
      }),
    );
    answer.open();
    await call!.closed;

    for (const sql of cure) await operator.query(sql);
    await eventually(async () => {
      const task = await agent.get(id);
      expect([stateOf(task), answerOf(task)]).toEqual(['completed', 'kept']);
    });
    expect(provider.calls.filter(({ prompt }) => prompt === 'held')).toHaveLength(1);
  });
});
