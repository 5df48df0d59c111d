import { describe, expect, it } from '@jest/globals';
import { askForInput, complete, Router, Skill, type SkillContext } from '../../src/index.js';
import { adminOf } from '../admin/helpers.js';
import { startPair } from '../cluster/helpers.js';
import { Agent, answerOf, say, statusTextOf } from '../support/agent.js';
import { OTHER_KEY, startSignalbox, startWithProvider } from '../support/signalbox.js';
import { onPostgres, query } from '../support/sql.js';
import { eventually } from '../support/waiting.js';
import { startPuppet } from '../tasks/helpers.js';
import { chargesIn, forever, taskIn } from './helpers.js';
import { Parent } from './parent-skill.js';
import { startAgent } from './sdk-agent.js';

@Skill({ id: 'asking', name: 'Asking', description: 'Asks once' })
class Asking {
  run({ text }, task: SkillContext) {
    if (task.turn === 1) return askForInput('Who?');
    task.emitText(`Hello ${text}`);
    return complete();
  }
}

@Skill({ id: 'stuck', name: 'Stuck', description: 'Never ends' })
class Stuck {
  run = forever;
}

@Skill({ id: 'spender', name: 'Spender', description: 'Runs a child, asks, and then calls a provider itself' })
class Spender {
  constructor(private readonly router: Router) {}

  async run({ message }, task: SkillContext) {
    if (task.turn > 1) await this.router.complete(task, { messages: [message], options: { budget: task.budget } });
    else await task.runChild({ skill: 'remote', input: 'Spend' });
    return askForInput('More?');
  }
}

const skills = [Parent, Asking, Stuck, Spender];
const withChildren = (count: number, skill: string, options?: object) => ({
  skill: 'parent',
  children: Array(count).fill({ skill, options }),
});
const statesIn = async (folder) =>
  (await query(folder, 'SELECT state FROM tasks ORDER BY serial')).map(({ state }) => state);
const allBecome = (folder, states) => eventually(async () => expect(await statesIn(folder)).toEqual(states));

describe('child tasks', () => {
  it('are tasks of the same caller, and count in their parent’s cost', async () => {
    const { agent, folder } = await startWithProvider(
      () => ({ text: 'Yes', usage: { inputTokens: 10, outputTokens: 5 } }),
      { skills },
    );
    const task = await agent.send('Hi', withChildren(2, 'smart-routing'));
    expect([answerOf(task), task.metadata.cost_envelope.actual]).toEqual(['completed: Yes\ncompleted: Yes', 0.00004]);
    expect(await chargesIn(folder)).toEqual([0.00002, 0.00002]);
    const { tasks } = await agent.result('ListTasks', {});
    expect(tasks.filter(({ metadata }) => metadata.parent_task_id === task.id)).toHaveLength(2);
  });

  it('share the budget of their ancestors, whatever budget they are given', async () => {
    const script = ({ maxTokens }: any) => ({ text: 'Yes', usage: { inputTokens: 1, outputTokens: maxTokens } });
    const { agent, folder, provider } = await startWithProvider(script, { skills });
    const grandchildren = withChildren(4, 'smart-routing', { max_tokens: 1000, budget: 9 });
    const task = await agent.send('Hi', {
      ...withChildren(2, 'parent', { ...grandchildren, budget: 9 }),
      budget: 0.005,
    });
    const spent = (await chargesIn(folder)).reduce((sum: number, cost) => sum + cost!, 0);
    expect(task.metadata.cost_envelope.actual).toBeCloseTo(spent, 12);
    expect(spent).toBeLessThanOrEqual(0.005);
    expect([provider.calls.length, answerOf(task).match(/rejected/g)?.length]).toEqual([3, 5]);
  });

  it('take turns with the budget when they are agents', async () => {
    const remote = await startAgent((turn) => turn.end('completed', 'Done', 0.5));
    const { agent } = await startSignalbox({ skills, settings: { agents: [remote.entry] } });
    const task = await agent.send('Hi', { ...withChildren(3, 'remote'), budget: 1 });
    expect(remote.turns.map(({ metadata }) => metadata.budget)).toEqual([1, 0.5]);
    expect([task.metadata.cost_envelope.actual, answerOf(task).match(/rejected/g)?.length]).toEqual([1, 1]);
  });

  it('still count in a later turn of their parent, past their retention', async () => {
    const remote = await startAgent((turn) => turn.end('completed', 'Done', 1));
    const settings = { agents: [remote.entry], tasks: { retention: '1ms', sweepEvery: '20ms' } };
    const { agent, provider, folder } = await startWithProvider(undefined, { skills, settings });
    const { id } = await agent.send('Hi', { skill: 'spender', budget: 1 });
    await agent.send('Hi', { skill: 'list-capabilities' });
    await allBecome(folder, ['input-required', 'completed']);
    expect((await agent.send('Go on', undefined, { taskId: id })).status.state).toBe('TASK_STATE_REJECTED');
    expect(provider.calls).toEqual([]);
  });

  it('run when their parent has the last place of its key, but only with skills that the key may use', async () => {
    const keys = [
      { id: 'other', secret: OTHER_KEY, rateLimit: { concurrency: 1 }, skills: ['parent', 'smart-routing'] },
    ];
    const { other } = await startWithProvider(() => ({ text: 'Yes' }), { skills, settings: { keys } });
    expect(answerOf(await other.send('Hi', withChildren(2, 'smart-routing')))).toBe('completed: Yes\ncompleted: Yes');
    expect(statusTextOf(await other.send('Hi', withChildren(1, 'asking')))).toMatch(/may not use the skill asking/);
  });

  it('are answered by their parent alone, and cancelled if it ends first', async () => {
    const { agent, folder } = await startSignalbox({ skills });
    expect(answerOf(await agent.send('Hi', { ...withChildren(1, 'asking'), answer: 'Ada' }))).toBe(
      'completed: Hello Ada',
    );
    expect(answerOf(await agent.send('Hi', withChildren(1, 'asking')))).toBe('input-required: Who?');
    await allBecome(folder, ['completed', 'completed', 'completed', 'canceled']);

    await agent.start('Hi', withChildren(1, 'stuck'));
    const [{ id }] = await eventually(async () => {
      const rows = await query(folder, "SELECT id FROM tasks WHERE skill = 'stuck'");
      expect(rows).toHaveLength(1);
      return rows;
    });
    expect((await agent.call('SendMessage', say('Hi', undefined, { taskId: id }))).error.message).toMatch(
      /hears only from its parent/,
    );
  });

  it('are bounded in depth and in number', async () => {
    const { agent, folder } = await startSignalbox({ skills });
    expect(answerOf(await agent.send('Hi', { ...withChildren(1, 'parent'), inherit: true }))).toMatch(
      /nest only 4 deep/,
    );
    expect(await statesIn(folder)).toHaveLength(5);
    expect(statusTextOf(await agent.send('Hi', withChildren(101, 'stuck')))).toMatch(/only 100 child tasks/);
    await eventually(async () => expect(await statesIn(folder)).not.toContain('working'));
  });

  it('are cancelled with their parent, at every depth', async () => {
    const { agent, folder } = await startSignalbox({ skills });
    const { id } = await agent.start('Hi', withChildren(1, 'parent', withChildren(2, 'stuck')));
    await allBecome(folder, Array(4).fill('working'));
    await agent.result('CancelTask', { id });
    await allBecome(folder, Array(4).fill('canceled'));
  });

  it('end with their parent when the server stops', async () => {
    const server = await startSignalbox({ skills });
    await server.agent.start('Hi', withChildren(1, 'stuck'));
    await allBecome(server.folder, ['working', 'working']);
    await server.close();
    expect(await statesIn(server.folder)).toEqual(['failed', 'canceled']);
  });

  onPostgres(it)('are cancelled through another node, down to an agent', async () => {
    const remote = await startAgent(forever, { costOnCancel: 0.25 });
    const { a, b, folder } = await startPair(undefined, { skills, settings: { agents: [remote.entry] } });
    const { id } = await a.agent.start('Hi', { ...withChildren(1, 'remote'), budget: 1 });
    await eventually(() => expect(remote.turns).toHaveLength(1));
    await b.agent.result('CancelTask', { id });
    expect((await taskIn('CANCELED', b.agent, id)).metadata.cost_envelope.actual).toBeNull();
    expect([await chargesIn(folder), await statesIn(folder)]).toEqual([[0.25], ['canceled', 'canceled']]);
  });
});

it("a running child keeps to its key's new terms", async () => {
  const { url, turn } = await startPuppet();
  const { secret } = await adminOf(url)('POST', 'keys', { id: 'team', rateLimit: { concurrency: 1 } });
  await new Agent(url, secret).start('parent');
  const parent = await turn('parent');
  parent.task.runChild({ skill: 'puppet', input: 'child' }).catch(() => undefined);
  const child = await turn('child');
  await adminOf(url)('PATCH', 'keys/team', { skills: ['list-capabilities'] });
  await expect(child.task.runChild({ skill: 'puppet', input: 'grandchild' })).rejects.toThrow(/may not use the skill/);
});
