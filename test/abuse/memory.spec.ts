import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { dayOf } from '../../src/common/calendar.js';
import { ByteCollector } from '../../src/common/byte-collector.js';
import { DAY } from '../../src/common/time-units.js';
import { ask } from '../builtin-skills/ask.js';
import { keyBudget } from '../routing/helpers.js';
import { Agent } from '../support/agent.js';
import { ADMIN_KEY, OTHER_KEY, startSignalbox } from '../support/signalbox.js';
import { query } from '../support/sql.js';
import { eventually } from '../support/waiting.js';
import { spawnCapped } from './helpers.js';

it('collected bytes are the chunks joined', () => {
  const collector = new ByteCollector();
  const joins = fc.property(fc.array(fc.uint8Array()), (chunks) => {
    for (const chunk of chunks) collector.add(Buffer.from(chunk));
    return collector.take().equals(Buffer.concat(chunks));
  });
  fc.assert(joins, { seed: 1 });
});

it('bytes and text that come one at a time take little more memory than their size', async () => {
  const built = (name: string) => JSON.stringify(new URL(`../../dist/src/common/${name}.js`, import.meta.url));
  const script = `import { appendText } from ${built('append-text')};
    import { ByteCollector } from ${built('byte-collector')};
    const bytes = new ByteCollector();
    let text = '';
    for (let count = 0; count < 1e6; count++) bytes.add(Buffer.from('x'));
    for (let count = 0; count < 3e6; count++) text = appendText(text, 'x');
    process.stdout.write(String(bytes.take().toString().repeat(3) === text));`;
  const flags = ['--max-old-space-size=40', '--input-type=module', '--eval', script];
  expect((await promisify(execFile)(process.execPath, flags, { env: {} })).stdout).toBe('true');
});

it('a server with 256 MB starts on 500,000 charges, reports them and purges them, and its budget stands', async () => {
  const settings = keyBudget(OTHER_KEY, 10, 'day');
  const first = await startSignalbox({ settings });
  await first.close();
  const { folder } = first;
  const [at, day] = [Date.now() - 2 * DAY, dayOf(Date.now())];
  const upTo = (last: number) => `WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${last})`;
  const charge = 'owner, provider, model, input_tokens, output_tokens, cost';
  for (const sql of [
    `${upTo(2000)} INSERT INTO tasks
      (id, owner, context_id, skill, state, revision, created_at, updated_at, expires_at, finished_at, node)
      SELECT 'old-' || i, 'file:other', '"old"', 'old', 'completed', 1, ${at}, ${at}, ${at}, ${at}, 0 FROM n`,
    `${upTo(250)} INSERT INTO ledger (task, ${charge}, estimated, at)
      SELECT serial, owner, 'a', 'm', 1, 1, 3000000, 0, ${at} FROM tasks CROSS JOIN n`,
    `INSERT INTO spend_totals (day, ${charge}, requests, estimated_requests, unpriced_requests)
      VALUES (${day}, 'file:other', 'a', 'm', 500000, 500000, 1500000000000, 500000, 0, 0)`,
  ])
    await query(folder, sql);
  const charges = async () => Number((await query(folder, 'SELECT COUNT(*) AS count FROM ledger'))[0].count);
  expect(await charges()).toBe(500_000);

  const { url } = await spawnCapped({
    folder,
    settings: { ...settings, tasks: { retention: '1d', sweepEvery: '200ms' } },
  });
  const expectSpend = async () => {
    const report = await ask(new Agent(url, OTHER_KEY), 'cost-analysis', 'Spend');
    expect(report).toMatchObject({ totalCost: 1.5, totalRequests: 500_000 });
    const key: any = await (await new Agent(url, ADMIN_KEY).fetch('/api/admin/keys/other')).json();
    expect(key.spend).toMatchObject({ spent: 1.5 });
  };
  await expectSpend();
  await eventually(async () => expect(await charges()).toBe(0), 40_000);
  await expectSpend();
});
