import { describe, expect, it } from '@jest/globals';
import { say } from '../support/agent.js';
import { listen } from '../support/loopback.js';
import { startSignalbox, startWithProvider } from '../support/signalbox.js';
import { query } from '../support/sql.js';
import { eventually } from '../support/waiting.js';
import { rest } from './helpers.js';

const USAGE = 'GET /api/admin/usage';

/** Each row is a day since 1970, an owner, a model and a cost in picodollars. */
async function startWithSpend(rows: [number, string, string, string][]) {
  const { url, folder } = await startSignalbox();
  const sql = `INSERT INTO spend_totals (day, owner, provider, model, cost, input_tokens, output_tokens, requests,
    estimated_requests, unpriced_requests) VALUES (?, ?, 'a', ?, ?, 10, 5, 1, 0, 0)`;
  for (const row of rows) await query(folder, sql, ...row);
  return rest(url);
}

describe('usage', () => {
  it('reports what a task cost', async () => {
    const { url, agent } = await startWithProvider();
    const { metadata } = await agent.send('hi');
    const line = { key: 'env:agent', provider: 'a', model: 'm', requests: 1, cost: metadata.cost_envelope.actual };
    expect(line.cost).toBeGreaterThan(0);
    expect((await rest(url)(USAGE)).body.usage).toMatchObject([line]);
  });

  it('groups, filters and pages, and sums over every page', async () => {
    const admin = await startWithSpend([
      [1, 'key:a', 'm', '1000000000000'],
      [2, 'key:a', 'n', '1'],
      [2, 'key:b', 'm', '3000000000000'],
    ]);
    expect((await admin(`${USAGE}?by=key&limit=1&offset=1`)).body).toMatchObject({
      usage: [{ key: 'key:a', requests: 2, inputTokens: 20, exactCost: '1.000000000001' }],
      total: 2,
      sum: { requests: 3, exactCost: '4.000000000001' },
    });
    expect((await admin(`${USAGE}?by=day&key=key:a`)).body.usage).toMatchObject([
      { day: '1970-01-03', exactCost: '0.000000000001' },
      { day: '1970-01-02', exactCost: '1' },
    ]);
    expect((await admin(`${USAGE}?from=1970-01-03&to=1970-01-03&model=m`)).body.sum.cost).toBe(3);
    expect((await admin(`${USAGE}?to=1970-01-02`)).body.sum.cost).toBe(1);
    expect((await admin(`${USAGE}?provider=none`)).body).toMatchObject({
      usage: [],
      total: 0,
      sum: { exactCost: '0' },
    });
    expect(await admin(`${USAGE}?by=colour`)).toMatchObject({ status: 400, body: { field: 'by' } });
  });

  it('writes CSV with exact decimals and no cell that a spreadsheet would run', async () => {
    const admin = await startWithSpend([
      [1, 'key:a', '=1+1', '8999999000000000001'],
      [1, 'key:a', 'x,"y"', '1'],
    ]);
    expect((await admin(`${USAGE}?by=model&format=csv&limit=1`)).body.split('\r\n')).toEqual([
      'model,requests,inputTokens,outputTokens,unpricedRequests,estimatedRequests,cost',
      "'=1+1,1,10,5,0,0,8999999.000000000001",
      '"x,""y""",1,10,5,0,0,0.000000000001',
      '',
    ]);
  });
});

describe('decisions', () => {
  it("lists every caller's, newest first", async () => {
    const { url, agent, other } = await startWithProvider();
    const [first, second] = [await agent.send('one'), await other.send('two')];
    const list = async (query) => (await rest(url)(`GET /api/admin/decisions?${query}`)).body;
    const newest = { requestId: second.id, owner: 'file:other', providerSelected: 'a' };
    expect(await list('limit=1')).toMatchObject({ decisions: [newest], total: 2 });
    expect(await list('offset=1')).toMatchObject({ decisions: [{ requestId: first.id }] });
    expect(await list(`taskId=${first.id}`)).toMatchObject({ decisions: [{ owner: 'env:agent' }], total: 1 });
  });
});

describe('failed deliveries', () => {
  it('lists one without its path, and delivers it on an audited retry', async () => {
    let status = 500;
    const answered: number[] = [];
    const { host } = await listen((_request, response) => {
      answered.push(status);
      response.writeHead(status).end();
    });
    const { url, agent } = await startSignalbox({ settings: { push: { allow: [host], retryFor: '1ms' } } });
    const configuration = { taskPushNotificationConfig: { url: `http://${host}/secret-path` } };
    const { task } = await agent.result('SendMessage', { ...say('hi', { skill: 'health-report' }), configuration });
    const admin = rest(url);

    const failed = await eventually(async () => {
      const { deliveries } = (await admin('GET /api/admin/deliveries')).body;
      expect(deliveries).toMatchObject([{ taskId: task.id, owner: 'env:agent', receiver: `http://${host}` }]);
      return deliveries[0];
    });
    expect(JSON.stringify(failed)).not.toContain('secret-path');

    status = 200;
    expect((await admin(`POST /api/admin/deliveries/${failed.id}/retry`)).status).toBe(202);
    await eventually(() => expect(answered).toContain(200));
    expect((await admin(`POST /api/admin/deliveries/${failed.id}/retry`)).status).toBe(404);
    expect((await admin('GET /api/admin/audit')).body.entries).toMatchObject([
      { action: 'delivery.retry', subject: failed.id },
    ]);
  });
});
