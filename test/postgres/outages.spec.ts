import { describe, expect, it } from '@jest/globals';
import pg from 'pg';
import { Ledger } from '../../src/spend/ledger.js';
import { rest } from '../admin/helpers.js';
import { answerOf, say } from '../support/agent.js';
import { cleanUp, startSignalbox, startWithProvider, temporaryFolder } from '../support/signalbox.js';
import { databaseIn, onPostgres, query } from '../support/sql.js';
import { eventually } from '../support/waiting.js';
import { stateOf, times } from '../tasks/helpers.js';
import { startLink } from './helpers.js';
import { startPostgres } from './throwaway.js';

const readiness = async ({ url }) => (await fetch(`${url}/health/ready`)).status;
const ready = (server) => eventually(async () => expect(await readiness(server)).toBe(200));

async function startBehindLink(settings = {}) {
  const folder = temporaryFolder();
  const link = await startLink((await databaseIn(folder)).DATABASE_URL);
  const server = await startWithProvider(() => ({ text: 'the answer' }), {
    folder,
    settings,
    env: { DATABASE_URL: link.url },
  });
  return { link, ...server };
}

onPostgres(describe)('a PostgreSQL database', () => {
  it('needs a secret, and keeps its password out of errors', async () => {
    await expect(startSignalbox({ env: { SIGNALBOX_SECRET: undefined } })).rejects.toThrow(/set SIGNALBOX_SECRET/);
    const link = await startLink((await databaseIn(temporaryFolder())).DATABASE_URL);
    link.cut();
    const url = Object.assign(new URL(link.url), { password: 'hunter2' });
    const error = await startSignalbox({ env: { DATABASE_URL: url.href } }).catch((thrown: unknown) => thrown);
    expect(String(error)).toContain(`Cannot open the database postgres://${url.host}`);
    expect(String(error)).not.toContain('hunter2');
    for (const [ending, cause] of [
      ['password=hunter@hunter2', /Cannot open the database postgres:\/\/127/],
      ['sslrootcert=missing.pem', /Cannot open the database .*missing.pem/],
    ] as const) {
      await expect(startSignalbox({ env: { DATABASE_URL: `${link.url}&${ending}` } })).rejects.toThrow(cause);
    }
  });

  it.each(['before', 'after'] as const)('charges once if the connection breaks %s the last commit', async (when) => {
    const { link, agent, provider, folder } = await startBehindLink();
    link.trap = { text: '["insert_charge"', when };
    const { id } = await agent.start('hi');
    await eventually(async () => expect(stateOf(await agent.get(id))).toBe('completed'));
    expect([link.trap, provider.calls.length, answerOf(await agent.get(id))]).toEqual([undefined, 1, 'the answer']);
    await eventually(async () =>
      expect(await query(folder, 'SELECT requests FROM spend_totals')).toEqual([{ requests: 1 }]),
    );
  });

  it('accepts a send just if its commit went through', async () => {
    const server = await startBehindLink();
    const { link, agent, folder } = server;
    link.trap = { text: 'lost on the way', when: 'before' };
    expect((await agent.post('SendMessage', say('lost on the way'))).status).toBe(503);
    await ready(server);
    link.trap = { text: 'unanswered', when: 'after' };
    const { id } = await agent.send('unanswered');
    expect(await query(folder, 'SELECT id, state FROM tasks')).toEqual([{ id, state: 'completed' }]);
  });

  it('that moves, and leaves its old connections silent, takes sends again', async () => {
    const { link, agent } = await startBehindLink();
    await agent.send('hi');
    link.silence();
    const caught = agent.post('SendMessage', say('caught on a silent connection'));
    // Its own connection takes 15 s to time out.
    await eventually(async () => expect((await agent.post('SendMessage', say('again'))).status).toBe(200), 25_000);
    expect((await caught).status).toBe(503);
  }, 40_000);

  it('gives 503 for a read whose connection alone has gone silent, and then uses another', async () => {
    const { link, agent } = await startBehindLink({ postgres: { readTimeout: '1s' } });
    link.trap = { text: 'unheard', when: 'silently' };
    const list = () => agent.call('ListTasks', { contextId: 'unheard' });
    expect(await list()).toMatchObject({ status: 503, error: { message: 'The database cannot be reached' } });
    expect((await Promise.all(times(12, list))).map(({ status }) => status)).toEqual(times(12, () => 200));
  });

  it('ends a read that waits too long for a lock', async () => {
    const { url, folder } = await startSignalbox({ settings: { postgres: { readTimeout: '1s' } } });
    const locker = new pg.Client((await databaseIn(folder)).DATABASE_URL);
    await locker.connect();
    cleanUp(() => locker.end());
    await locker.query('BEGIN; LOCK TABLE audit');
    expect(await rest(url)('GET /api/admin/audit')).toMatchObject({
      status: 503,
      body: { error: 'The database took too long to answer' },
    });
  });

  it('that stays down with a commit in doubt does not keep the server from stopping', async () => {
    const server = await startBehindLink();
    const { link, agent } = server;
    link.down = true;
    link.trap = { text: 'in doubt', when: 'after' };
    const sent = agent.post('SendMessage', say('in doubt'));
    await eventually(() => expect(link.trap).toBeUndefined());
    await server.close();
    expect((await sent).status).toBe(503);
  });

  it('indexes the longest context id, whatever it holds', async () => {
    const { agent } = await startWithProvider();
    const contextId = String.fromCharCode(...times(256, (index) => 0xd800 + ((index * 389) % 1024)));
    expect((await agent.send('hi', {}, { contextId })).contextId).toBe(contextId);
    expect((await agent.call('SendMessage', say('hi', {}, { contextId: `${contextId}x` }))).error.code).toBe(-32602);
  });

  it('that crashes under load gives 503, then recovers with every accepted task and charge', async () => {
    const postgres = await startPostgres();
    cleanUp(() => postgres.remove());
    const server = await startWithProvider(({ prompt }) => ({ text: prompt }), { env: { DATABASE_URL: postgres.url } });
    const { agent, provider } = server;
    const accepted = new Map<string, string>();
    let running = true;
    const callers = times(8, async (caller) => {
      for (let count = 0; running; count++) {
        const task = await agent.start(`${caller}-${count}`).catch(() => undefined);
        if (task) accepted.set(task.id, `${caller}-${count}`);
      }
    });
    await eventually(() => expect(accepted.size).toBeGreaterThan(50));
    await postgres.crash();
    await eventually(async () => expect(await readiness(server)).toBe(503));
    expect((await agent.post('SendMessage', say('during'))).status).toBe(503);
    expect((await agent.post('ListTasks', {})).status).toBe(503);

    const before = accepted.size;
    await postgres.start();
    await eventually(() => expect(accepted.size).toBeGreaterThan(before + 50));
    running = false;
    await Promise.all(callers);
    for (const [id, prompt] of accepted) {
      await eventually(async () => {
        const task = await agent.get(id);
        expect([stateOf(task), answerOf(task)]).toEqual(['completed', prompt]);
      });
    }
    expect([(await agent.result('ListTasks', {})).totalSize, provider.calls.length]).toEqual([
      accepted.size,
      accepted.size,
    ]);
    await eventually(async () => {
      const [total] = await server.app.get(Ledger).totals([], 0);
      expect(total?.requests).toBe(accepted.size);
    });
  });
});
