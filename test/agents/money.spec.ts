import { describe, expect, it, jest } from '@jest/globals';
import { Database } from '../../src/database/database.js';
import { StorageUnavailable } from '../../src/database/write.js';
import { Agent, statusTextOf } from '../support/agent.js';
import { ADMIN_KEY } from '../support/signalbox.js';
import { eventually, gate } from '../support/waiting.js';
import { chargesIn, forever, keyWith, startWithAgent, stored, taskIn } from './helpers.js';

describe('what an agent costs', () => {
  it('is charged once over several turns, each of which is told the budget', async () => {
    const { agent, remote, folder } = await startWithAgent((turn) =>
      turn.text === 'first' ? turn.end('input-required', 'More?', 0.25) : turn.end('completed', undefined, 0.75),
    );
    const { id } = await agent.send('first', { budget: 1 });
    const { metadata } = await agent.send('second', undefined, { taskId: id });
    expect(metadata).toMatchObject({
      cost_envelope: { actual: 0.75 },
      delegation: { reserved: 0.75, cost: 'reported' },
    });
    expect(remote.turns.map((turn) => turn.metadata.budget)).toEqual([1, 1]);
    expect(await chargesIn(folder)).toEqual([0.25, 0.5]);
  });

  it('is held against the key while the agent works, and then charged to it', async () => {
    const done = gate();
    const script = (turn) => done.opened.then(() => turn.end('completed', undefined, turn.metadata.budget));
    const { other, remote, folder } = await startWithAgent(script, {}, {}, keyWith(1));
    for (const [index, options] of [{}, { budget: 5 }].entries()) {
      await other.start('Work', options);
      await eventually(() => expect(remote.turns).toHaveLength(index + 1));
    }
    expect(remote.turns.map((turn) => turn.metadata.budget)).toEqual([0.25, 0.75]);
    expect(statusTextOf(await other.send('More'))).toBe("Running calls hold the rest of the key's budget");

    done.open();
    expect((await chargesIn(folder)).sort()).toEqual([0.25, 0.75]);
    expect(statusTextOf(await other.send('More'))).toMatch(/does not fit in the \$0 left of the key's budget of \$1/);
    expect(remote.turns).toHaveLength(2);
  });

  it.each([
    ['nothing', undefined, null, { cost: 'unreported' }],
    ['more than it was allowed', 3, 3, { cost: 'reported', over_budget: true }],
    ['that it does not know', null, 0.5, { cost: 'reserved' }],
    ['a negative figure', -1, 0.5, { cost: 'reserved' }],
  ])('is shown as it is when the agent reports %s', async (_, reported, actual, delegation) => {
    const { agent, folder } = await startWithAgent(
      (turn) => turn.end('completed', undefined, reported),
      {},
      { budget: 0.5 },
    );
    expect((await agent.send('Hi')).metadata).toMatchObject({ cost_envelope: { actual }, delegation });
    expect(await chargesIn(folder)).toEqual([actual]);
  });

  it('is charged after a cancel, even one that comes before the agent’s first reply', async () => {
    const reply = gate();
    const { agent, remote, folder } = await startWithAgent(forever, {
      costOnCancel: 0.125,
      beforeTask: () => reply.opened,
    });
    const { id } = await agent.start('Work', { budget: 1 });
    await eventually(() => expect(remote.turns).toHaveLength(1));
    const { metadata } = await agent.result('CancelTask', { id });
    expect(metadata).toMatchObject({ cost_envelope: { actual: null }, delegation: { cost: 'pending' } });
    reply.open();
    expect([await chargesIn(folder), remote.cancels.length]).toEqual([[0.125], 1]);
  });

  it('includes what a task that waits for input reports as it is cancelled', async () => {
    const script = (turn) => (turn.end('input-required', 'More?', 0.25), forever());
    const { agent, folder } = await startWithAgent(script, { costOnCancel: 0.375 });
    await agent.result('CancelTask', { id: (await agent.send('Hi')).id });
    expect(await chargesIn(folder)).toEqual([0.25, 0.125]);
  });

  it('includes what it reported while it worked, if its answer to a cancel gives no figure', async () => {
    const script = (turn) => (turn.end('working', undefined, 0.25), turn.write('one'), forever());
    const { agent, folder } = await startWithAgent(script, { version: '0.3' });
    const { id } = await agent.start('Work', { budget: 1 });
    await stored(folder, 'one');
    await agent.result('CancelTask', { id });
    expect(await chargesIn(folder)).toEqual([0.25]);
  });

  it('is settled for a turn that an admin cut short with a question', async () => {
    const script = (turn) => (turn.write('one'), forever());
    const { agent, url, remote, folder } = await startWithAgent(script, { costOnCancel: 0.125 }, { budget: 0.5 });
    const { id } = await agent.start('Work');
    await stored(folder, 'one');
    const update = { jsonrpc: '2.0', id: 1, method: 'task.update', params: { taskId: id, state: 'input-required' } };
    await new Agent(url, ADMIN_KEY).fetch('/api/a2a', { method: 'POST', body: JSON.stringify(update) });
    await taskIn('INPUT_REQUIRED', agent, id);
    await agent.start('Go on', undefined, { taskId: id });
    expect(statusTextOf(await taskIn('FAILED', agent, id))).toMatch(/still at work on the last message/);
    expect([await chargesIn(folder), remote.turns.length]).toEqual([[0.125], 1]);
  });

  it('is charged once when the database cannot take the charge at first', async () => {
    const done = gate();
    const script = (turn) => (turn.write('one'), done.opened.then(() => turn.end('completed', undefined, 0.25)));
    const { agent, app, folder } = await startWithAgent(script);
    const { id } = await agent.start('Work', { budget: 1 });
    await stored(folder, 'one');
    const outage = new StorageUnavailable('the connection was lost');
    const commit = jest.spyOn(app.get(Database), 'commit').mockRejectedValueOnce(outage);
    done.open();
    expect((await taskIn('COMPLETED', agent, id)).metadata.cost_envelope.actual).toBe(0.25);
    expect(commit.mock.calls[1]![0]).toHaveLength(commit.mock.calls[0]![0].length);
    expect(await chargesIn(folder)).toEqual([0.25]);
  });
});
