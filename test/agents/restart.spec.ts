import { describe, expect, it } from '@jest/globals';
import { Agent, answerOf, statusTextOf } from '../support/agent.js';
import { spawnSignalbox } from '../support/process.js';
import { OTHER_KEY } from '../support/signalbox.js';
import { onPostgres, query } from '../support/sql.js';
import { eventually, gate } from '../support/waiting.js';
import { chargesIn, forever, keyWith, PARENTS, stored, taskIn } from './helpers.js';
import { type AgentSetup, startAgent } from './sdk-agent.js';

/** An agent that writes `one `, and each further word when the test lets it. */
async function startCounting(setup: AgentSetup = {}, more = {}) {
  const [two, three] = [gate(), gate()];
  const remote = await startAgent(async (turn) => {
    turn.write('one ');
    await two.opened;
    turn.write('two ');
    await three.opened;
    turn.write('three');
    turn.end('completed', undefined, 0.25);
  }, setup);
  const settings = { agents: [remote.entry], defaultSkill: 'remote', skills: [PARENTS], ...more };
  const first = await spawnSignalbox({ settings });
  const { folder } = first;
  return { remote, two, three, first, folder, startNext: () => spawnSignalbox({ settings, folder }) };
}

describe('after a restart', () => {
  it.each(['crash', 'stop'])('a %s loses no text, repeats none, and keeps the money held', async (how) => {
    const { remote, two, three, first, folder, startNext } = await startCounting({}, keyWith(1));
    const { id } = await new Agent(first.url, OTHER_KEY).start('Count', { budget: 1 });
    await stored(folder, 'one ');
    await (how === 'crash' ? first.crash() : first.kill('SIGTERM'));
    two.open();
    const caller = new Agent((await startNext()).url, OTHER_KEY);
    await stored(folder, 'two ');
    expect(statusTextOf(await caller.send('More'))).toMatch(/hold the rest of the key's budget/);
    three.open();

    const task = await taskIn('COMPLETED', caller, id);
    expect(task.artifacts).toEqual([{ artifactId: 'result', parts: [{ text: 'one two three' }] }]);
    const chunks = await query(folder, "SELECT body FROM task_events WHERE type = 'chunk' ORDER BY number");
    expect(chunks.map(({ body }) => JSON.parse(body).part.text).join('')).toBe('one two three');
    expect(task.metadata.cost_envelope).toEqual({ estimated: null, actual: 0.25, currency: 'USD' });
    expect([await chargesIn(folder), remote.turns.length, remote.cancels]).toEqual([[0.25], 1, []]);
    await caller.send('More', { budget: 1 });
    expect(remote.turns[1].metadata.budget).toBe(0.75);
  });

  it('a 0.3 agent that finished meanwhile gives its answer', async () => {
    const { two, three, first, folder, startNext } = await startCounting({ version: '0.3' });
    const { id } = await first.agent.start('Count');
    await stored(folder, 'one ');
    await first.crash();
    for (const word of [two, three]) word.open();
    expect(answerOf(await taskIn('COMPLETED', (await startNext()).agent, id))).toBe('one two three');
  });

  it('a message whose reply never came is not sent again, and is charged in full', async () => {
    const { remote, first, folder, startNext } = await startCounting({ beforeTask: forever });
    const { id } = await first.agent.start('Count', { budget: 0.5 });
    await eventually(() => expect(remote.turns).toHaveLength(1));
    await first.crash();
    const task = await taskIn('FAILED', (await startNext()).agent, id);
    expect(statusTextOf(task)).toMatch(/was not sent again/);
    expect([task.metadata.cost_envelope.actual, await chargesIn(folder), remote.turns.length]).toEqual([0.5, [0.5], 1]);
  });

  it('a restartable parent finds its child again', async () => {
    const { remote, two, three, first, folder, startNext } = await startCounting();
    const { id } = await first.agent.start('Count', { skill: 'restartable', child: 'remote', budget: 1 });
    await stored(folder, 'one ');
    await first.crash();
    const { agent } = await startNext();
    for (const word of [two, three]) word.open();
    const task = await taskIn('COMPLETED', agent, id);
    expect([answerOf(task), task.metadata.cost_envelope.actual]).toEqual(['completed: one two three', 0.25]);
    expect([await chargesIn(folder), remote.turns.length]).toEqual([[0.25], 1]);
  });

  it('the child of a parent that failed is cancelled, down to its agent', async () => {
    const { remote, first, folder, startNext } = await startCounting({ costOnCancel: 0.125 });
    await first.agent.start('Count', { skill: 'parent', child: 'remote', budget: 1 });
    await stored(folder, 'one ');
    await first.crash();
    await startNext();
    expect([await chargesIn(folder), remote.cancels.length]).toEqual([[0.125], 1]);
    expect(await query(folder, 'SELECT state FROM tasks ORDER BY serial')).toEqual([
      { state: 'failed' },
      { state: 'canceled' },
    ]);
  });

  it('a child that was waiting for its parent’s answer is cancelled', async () => {
    const remote = await startAgent((turn) => turn.end('input-required', 'Who?'));
    const settings = { agents: [remote.entry], skills: [PARENTS], tasks: { sweepEvery: '50ms' } };
    const { agent, folder, crash } = await spawnSignalbox({ settings });
    const states = async () =>
      (await query(folder, 'SELECT state FROM tasks ORDER BY serial')).map(({ state }) => state);
    await agent.start('Hi', { skill: 'parent', child: 'remote', linger: true });
    await eventually(async () => expect(await states()).toEqual(['working', 'input-required']));
    await crash();
    await spawnSignalbox({ settings, folder });
    await eventually(async () => expect(await states()).toEqual(['failed', 'canceled']));
  });

  onPostgres(it)('another node takes over a parent, its child and the agent’s task', async () => {
    const { remote, two, three, first, folder, startNext } = await startCounting({}, { cluster: { lease: '3s' } });
    const { agent } = await startNext();
    const { id } = await first.agent.start('Count', { skill: 'restartable', child: 'remote', budget: 1 });
    await stored(folder, 'one ');
    await first.kill();
    for (const word of [two, three]) word.open();
    expect(answerOf(await taskIn('COMPLETED', agent, id))).toBe('completed: one two three');
    expect([await chargesIn(folder), remote.turns.length]).toEqual([[0.25], 1]);
  });
});
