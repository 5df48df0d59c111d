import { request as forward } from 'node:http';
import { describe, expect, it } from '@jest/globals';
import { listen } from '../support/loopback.js';
import { Parent } from './parent-skill.js';
import { answerOf, say, statusTextOf } from '../support/agent.js';
import { KEY, startSignalbox, startWithProvider } from '../support/signalbox.js';
import { query } from '../support/sql.js';
import { chargesIn, forever, stored, taskIn } from './helpers.js';

async function startChain(script) {
  const far = await startWithProvider(script);
  const near = await startSignalbox({
    settings: { agents: [{ id: 'far', url: far.url, apiKey: KEY }], defaultSkill: 'far' },
  });
  return { far, near };
}

describe('a second Signalbox', () => {
  it('answers within the budget, and both charge the same', async () => {
    const { far, near } = await startChain(() => ({ text: 'Hello', usage: { inputTokens: 10, outputTokens: 5 } }));
    const task = await near.agent.send('Hi', { budget: 0.01, skill: 'far' });
    expect([answerOf(task), task.metadata.cost_envelope.actual]).toEqual(['Hello', 0.00002]);
    expect([await chargesIn(near.folder), await chargesIn(far.folder)]).toEqual([[0.00002], [0.00002]]);

    expect((await near.agent.send('Hi', { budget: 0 })).status.state).toBe('TASK_STATE_REJECTED');
    expect(far.provider.calls).toHaveLength(1);
  });

  it('has its refusal of an option passed on, at no cost', async () => {
    const { near } = await startChain(undefined);
    const task = await near.agent.send('Hi', { budget: 1, max_tokens: -1 });
    expect(statusTextOf(task)).toMatch(/did not take the message: .*max_tokens/);
    expect(await chargesIn(near.folder)).toEqual([]);
  });

  it('is cancelled, and both charge the same', async () => {
    async function* chunks() {
      yield 'first ';
      await forever();
    }
    const { far, near } = await startChain(() => ({ chunks: chunks() }));
    const { id } = await near.agent.start('Hi', { budget: 0.01 });
    await stored(near.folder, 'first ');
    const { metadata } = await near.agent.result('CancelTask', { id });
    const { actual } = (await taskIn('CANCELED', far.agent, metadata.delegation.task_id)).metadata.cost_envelope;
    expect(actual).toBeGreaterThan(0);
    expect([await chargesIn(near.folder), await chargesIn(far.folder)]).toEqual([[actual], [actual]]);
  });
});

describe('a loop of agents', () => {
  /** A server whose agent is itself, behind an address that is known before it starts. */
  async function startLoop(skill: string) {
    const { url } = await listen((request, response) => {
      const { method, headers } = request;
      request.pipe(
        forward(server.url + request.url, { method, headers }, (reply) =>
          reply.pipe(response.writeHead(reply.statusCode!, reply.headers)),
        ),
      );
    });
    const settings = { agents: [{ id: 'self', url, apiKey: KEY, skill, maxHops: 3 }] };
    const server = await startSignalbox({ settings, env: { PUBLIC_URL: url }, skills: [Parent] });
    return server;
  }

  it('stops at the hop limit', async () => {
    const { agent, folder } = await startLoop('self');
    const task = await agent.send('Hi', { skill: 'self' });
    expect([task.status.state, statusTextOf(task)]).toEqual([
      'TASK_STATE_REJECTED',
      expect.stringContaining('hop limit is 3'),
    ]);
    expect(await query(folder, 'SELECT id FROM tasks')).toHaveLength(4);
  });

  it('stops there through child tasks too, whatever count they are given', async () => {
    const { agent, folder } = await startLoop('parent');
    const task = await agent.send('Hi', {
      skill: 'parent',
      children: [{ skill: 'self', options: { delegation_hops: 0 } }],
      inherit: true,
    });
    expect(answerOf(task)).toContain('hop limit is 3');
    expect(await query(folder, 'SELECT id FROM tasks')).toHaveLength(8);
  });

  it.each([-1, 0.5, '0'])('refuses a count of %j', async (count) => {
    const { agent } = await startLoop('self');
    const { error } = await agent.call('SendMessage', say('Hi', { skill: 'self', delegation_hops: count }));
    expect(error.message).toContain('params.metadata.delegation_hops');
  });
});
