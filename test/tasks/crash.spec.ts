import { fileURLToPath } from 'node:url';
import { describe, expect, it } from '@jest/globals';
import { answerOf, say, statusTextOf } from '../support/agent.js';
import { spawnSignalbox } from '../support/process.js';
import { providerSettings, startProvider } from '../support/signalbox.js';
import { POSTGRES, query } from '../support/sql.js';
import { eventually, gate } from '../support/waiting.js';
import { stateOf, statesIn, textIn, times } from './helpers.js';

const STEPS = fileURLToPath(new URL('./fixtures/steps.js', import.meta.url));

describe('after kill -9', () => {
  it('has every acknowledged task, none working, and repeats no provider call', async () => {
    const provider = await startProvider(({ prompt }) =>
      prompt === 'slow' ? { chunks: ['half an ', 'answer'], end: 'hang' } : { text: `Re: ${prompt}` },
    );
    const settings = { providers: [providerSettings('a', provider)] };
    const first = await spawnSignalbox({ settings });
    const slowParams = say('slow');
    const slow = await first.agent.stream('SendStreamingMessage', slowParams);
    await slow.until(() => textIn(slow.events) === 'half an answer');
    const slowId = slow.events[0].result.task.id;
    slow.close();
    await eventually(async () => {
      const { tasks } = await first.agent.result('ListTasks', { includeArtifacts: true });
      expect(answerOf(tasks[0])).toBe('half an answer');
    });

    const acknowledged: any[] = [];
    const load = times(16, async (caller) => {
      for (let round = 0; ; round++) {
        acknowledged.push(await first.agent[caller % 2 ? 'send' : 'start'](`${caller}-${round}`));
        if (acknowledged.length === 150) first.child.kill('SIGKILL');
      }
    });
    await Promise.allSettled(load);
    expect(acknowledged.length).toBeGreaterThanOrEqual(150);
    await first.crash();

    const { agent } = await spawnSignalbox({ settings, folder: first.folder });
    for (const before of acknowledged) {
      const after = await agent.get(before.id);
      if (stateOf(before) === 'completed') expect(after).toEqual(before);
      else expect(['completed', 'failed']).toContain(stateOf(after));
    }
    for (const status of ['TASK_STATE_SUBMITTED', 'TASK_STATE_WORKING']) {
      expect(await agent.result('ListTasks', { status })).toMatchObject({ tasks: [], totalSize: 0 });
    }
    const interrupted = await agent.get(slowId);
    expect(stateOf(interrupted)).toBe('failed');
    expect(statusTextOf(interrupted)).toMatch(/server stopped/);
    expect(interrupted.artifacts).toMatchObject([{ parts: [{ text: 'half an answer' }], metadata: { partial: true } }]);
    expect((await agent.result('SendMessage', slowParams)).task).toEqual(interrupted);

    const prompts = provider.calls.map(({ prompt }) => prompt);
    expect(new Set(prompts).size).toBe(prompts.length);
    expect((await agent.result('ListTasks', {})).totalSize).toBeGreaterThanOrEqual(prompts.length);
    if (!POSTGRES) expect(await query(first.folder, 'PRAGMA integrity_check')).toEqual([{ integrity_check: 'ok' }]);
  });

  it('continues a restartable skill from its checkpoint', async () => {
    const settings = { skills: [STEPS] };
    const first = await spawnSignalbox({ settings });
    const { id } = await first.agent.start('go', { skill: 'steps' });
    await eventually(async () => expect(statusTextOf(await first.agent.get(id))).toBe('halfway'));
    await first.crash();

    const { agent } = await spawnSignalbox({ settings, folder: first.folder });
    await eventually(async () => expect(stateOf(await agent.get(id))).toBe('completed'));
    const task = await agent.get(id);
    expect(answerOf(task)).toBe('first-1 first-2 again-3 again-4 ');
    expect(task.artifacts[0].metadata).toBeUndefined();
  });
});

describe('on SIGTERM', () => {
  it('takes no new work, lets running tasks finish, and exits cleanly', async () => {
    const answer = gate();
    const provider = await startProvider(() => answer.opened.then(() => ({ text: 'just in time' })));
    const settings = { providers: [providerSettings('a', provider)], tasks: { shutdownGrace: '30s' } };
    const server = await spawnSignalbox({ settings });
    const blocking = server.agent.send('blocking');
    const stream = await server.agent.stream('SendStreamingMessage', say('streamed'));
    await provider.waitForCalls(2);

    server.child.kill('SIGTERM');
    await server.printed(/Stopping/);
    await expect(server.agent.start('too late')).rejects.toThrow();
    answer.open();

    expect(answerOf(await blocking)).toBe('just in time');
    expect(textIn(await stream.all())).toBe('just in time');
    expect(statesIn(stream.events).at(-1)).toBe('completed');
    expect(await server.exited).toBe(0);
    expect(provider.callCount).toBe(2);
  });
});
