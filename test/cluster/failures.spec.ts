import { describe, expect, it, jest } from '@jest/globals';
import { askForInput } from '../../src/index.js';
import { TasksService } from '../../src/tasks/tasks.service.js';
import { startLink } from '../postgres/helpers.js';
import { keyBudget } from '../routing/helpers.js';
import { Agent, answerOf, say, statusTextOf } from '../support/agent.js';
import { spawnSignalbox } from '../support/process.js';
import { OTHER_KEY, providerSettings, startProvider } from '../support/signalbox.js';
import { databaseIn, onPostgres, query } from '../support/sql.js';
import { eventually, gate } from '../support/waiting.js';
import { skill, stateOf, statesIn, textIn } from '../tasks/helpers.js';
import { heldAnswer, sharedFolder, startNode, STEPS, storedStates } from './helpers.js';

/** A node in a process of its own, with a budgeted call and a restartable task under way, and a second beside it. */
async function startBusyPair(lease = '1s') {
  const { script, finish } = heldAnswer();
  const [folder, provider] = [await sharedFolder(), await startProvider(script)];
  const providers = [providerSettings('a', provider)];
  const settings = { providers, skills: [STEPS], cluster: { lease }, ...keyBudget(OTHER_KEY, 1) };
  const [victim, survivor] = await Promise.all([
    spawnSignalbox({ folder, settings }),
    spawnSignalbox({ folder, settings }),
  ]);
  const payer = new Agent(victim.url, OTHER_KEY);
  const own = await payer.stream('SendStreamingMessage', say('hi', { max_tokens: 100 }));
  const paid = (await own.next()).result.task.id;
  const steps = (await victim.agent.start('go', { skill: 'steps' })).id;
  const other = new Agent(survivor.url, OTHER_KEY);
  await eventually(async () => expect(answerOf(await other.get(paid))).toBe('first '));
  await eventually(async () => expect(statusTextOf(await survivor.agent.get(steps))).toBe('halfway'));
  return { folder, provider, finish, victim, survivor, other, own, paid, steps };
}

const snapshotOf = (folder: string) =>
  Promise.all(
    ['tasks', 'task_events', 'ledger', 'spend_totals', 'routing_decisions'].map((table) =>
      query(folder, `SELECT * FROM ${table} ORDER BY 1, 2`),
    ),
  );

onPostgres(describe)('when a node', () => {
  it.each(['SIGKILL', 'SIGSTOP'] as const)('gets %s, another settles its tasks and reservations', async (signal) => {
    const { folder, provider, victim, survivor, other, paid, steps } = await startBusyPair();
    const stream = await other.stream('SubscribeToTask', { id: paid });
    victim.child.kill(signal);

    expect([statesIn(await stream.all()), textIn(stream.events)]).toEqual([['working', 'failed'], 'first ']);
    expect(statusTextOf(await other.get(paid))).toMatch(/^Interrupted.*could repeat paid work/);
    await eventually(async () =>
      expect(answerOf(await survivor.agent.get(steps))).toBe('first-1 first-2 again-3 again-4 '),
    );
    await eventually(async () =>
      expect(await query(folder, 'SELECT cost, estimated FROM ledger')).toEqual([{ cost: 226e6, estimated: 1 }]),
    );
    expect([await query(folder, 'SELECT id FROM spend_holds'), provider.callCount]).toEqual([[], 1]);
  });

  it('wakes after its lease, it writes nothing of its old work, and serves again', async () => {
    const { folder, provider, finish, victim, survivor, own, paid, steps } = await startBusyPair();
    victim.child.kill('SIGSTOP');
    await eventually(async () => expect(stateOf(await survivor.agent.get(steps))).toBe('completed'));
    await eventually(async () => expect(await storedStates(folder, paid)).toEqual(['submitted', 'working', 'failed']));
    await eventually(async () => expect(await query(folder, 'SELECT id FROM spend_holds')).toEqual([]));
    const before = await snapshotOf(folder);
    finish();
    await provider.calls[0]!.closed;
    victim.child.kill('SIGCONT');

    await victim.printed(/lost its lease/);
    await eventually(async () => expect((await fetch(`${victim.url}/health/ready`)).status).toBe(200));
    expect(await snapshotOf(folder)).toEqual(before);
    expect(JSON.stringify(await own.all())).not.toContain('COMPLETED');
    expect(stateOf(await victim.agent.send('hi'))).toBe('completed');
  });

  it('is silent within its lease, its task can still be cancelled, and stops when it wakes', async () => {
    const { folder, provider, victim, other, own, paid } = await startBusyPair('1m');
    victim.child.kill('SIGSTOP');
    expect((await other.call('SendMessage', say('more', {}, { taskId: paid }))).status).toBe(503);
    expect(stateOf(await other.result('CancelTask', { id: paid }))).toBe('canceled');
    victim.child.kill('SIGCONT');

    await provider.calls[0]!.closed;
    expect(statesIn(await own.all())).toEqual(['submitted', 'working', 'canceled']);
    expect(await storedStates(folder, paid)).toEqual(['submitted', 'working', 'canceled']);
    await eventually(async () =>
      expect(await query(folder, 'SELECT requests FROM spend_totals')).toEqual([{ requests: 1 }]),
    );
  });

  it('was cut off while its task was cancelled, it closes the provider call once it is back', async () => {
    const [folder, provider] = [await sharedFolder(), await startProvider(heldAnswer().script)];
    const link = await startLink((await databaseIn(folder)).DATABASE_URL);
    const settings = { providers: [providerSettings('a', provider)], cluster: { lease: '1h' } };
    const a = await startNode({ folder, settings, env: { DATABASE_URL: link.url } });
    const b = await startNode({ folder, settings });
    const { id } = await a.agent.start('hi');
    await eventually(async () => expect(answerOf(await b.agent.get(id))).toBe('first '));
    link.cut();
    expect(stateOf(await b.agent.result('CancelTask', { id }))).toBe('canceled');
    link.down = false;
    await eventually(() => expect(provider.calls[0]!.aborted).toBe(true));
  });

  it('joins again and does not hear that it has, it leaves no second row that would be taken for dead', async () => {
    const folder = await sharedFolder();
    const link = await startLink((await databaseIn(folder)).DATABASE_URL);
    const { admin } = await startNode({ folder, env: { DATABASE_URL: link.url } });
    link.trap = { text: 'INSERT INTO nodes', when: 'after' };
    await query(folder, 'DELETE FROM nodes');
    await eventually(async () => expect((await admin('PATCH', 'settings', { a2aEnabled: true })).status).toBe(200));
    expect([link.trap, await query(folder, 'SELECT id FROM nodes')]).toEqual([undefined, [expect.anything()]]);
  });

  it('loses a task that then asks a question, the end of an OmniRoute stream does not cancel it', async () => {
    const folder = await sharedFolder();
    const run = (_request, task) => {
      task.emitText('so far');
      return task.resumed ? askForInput('Which?') : gate().opened;
    };
    const { agent, app } = await startNode({ folder, skills: [skill('asks', run, { restartable: true })] });
    const stream = await agent.stream('message/stream', { skill: 'asks', messages: [{ role: 'user', content: 'hi' }] });
    await stream.next();
    // A write that met the lost lease would end the stream with that error.
    await eventually(async () =>
      expect(await query(folder, "SELECT 1 FROM task_events WHERE type = 'chunk'")).toHaveLength(1),
    );
    await query(folder, 'DELETE FROM nodes');
    await query(folder, "INSERT INTO topics (name, version) VALUES ('nodes', 1)");
    const cancels = jest.spyOn(app.get(TasksService), 'cancel');
    expect(JSON.stringify(await stream.all())).toContain('input-required');
    expect(stateOf(await agent.get(stream.events[0].params.task.id))).toBe('input-required');
    expect(cancels).not.toHaveBeenCalled();
  });

  it('stops in order, its restartable task goes on elsewhere without waiting for the lease', async () => {
    const { victim, survivor, steps } = await startBusyPair('1h');
    await victim.kill('SIGTERM');
    await eventually(async () => expect(stateOf(await survivor.agent.get(steps))).toBe('completed'));
  });

  it('is cut off together with the others, nobody takes its tasks', async () => {
    const { script, finish } = heldAnswer();
    const [folder, provider] = [await sharedFolder(), await startProvider(script)];
    const { DATABASE_URL } = await databaseIn(folder);
    const links = [await startLink(DATABASE_URL), await startLink(DATABASE_URL)] as const;
    const settings = { providers: [providerSettings('a', provider)], cluster: { lease: '2s' } };
    const a = await startNode({ folder, settings, env: { DATABASE_URL: links[0].url } });
    const b = await startNode({ folder, settings, env: { DATABASE_URL: links[1].url } });
    const { id } = await a.agent.start('hi');
    for (const link of links) link.cut();
    const leased = 'SELECT id FROM nodes WHERE lease_until > extract(epoch FROM now()) * 1000';
    await eventually(async () => expect(await query(folder, leased)).toEqual([]));

    links[1].down = false;
    await eventually(async () => expect(await query(folder, leased)).toHaveLength(1));
    await b.admin('PATCH', 'settings', { a2aEnabled: true });
    links[0].down = false;
    finish();
    await eventually(async () => expect(stateOf(await b.agent.get(id))).toBe('completed'));
  });
});
