import { describe, expect, test } from '@jest/globals';
import { askForInput, Skill } from '../../src/index.js';
import { answerOf } from '../support/agent.js';
import { startSignalbox, startWithProvider } from '../support/signalbox.js';
import { query } from '../support/sql.js';

const SAME = { messageId: 'the-same' };

@Skill({ id: 'nag', name: 'Nag', description: 'Always asks again' })
class Nag {
  run() {
    return askForInput('And then?');
  }
}

describe('the same message id', () => {
  test('gives one task, one call and one charge, at once and after a restart', async () => {
    const first = await startWithProvider();
    const tasks = await Promise.all(Array.from({ length: 10 }, () => first.agent.send('hello', {}, SAME)));
    await first.close();
    const { agent } = await startSignalbox({ folder: first.folder, settings: first.settings });
    tasks.push(await agent.send('hello', {}, SAME));

    expect(new Set(tasks.map(({ id }) => id)).size).toBe(1);
    expect(new Set(tasks.map(answerOf))).toEqual(new Set(['Simulated answer to: hello']));
    expect(first.provider.calls).toHaveLength(1);
    expect(await query(first.folder, 'SELECT requests FROM spend_totals')).toEqual([{ requests: 1 }]);
  });

  test('is the same send in the other version, and with keys in another order', async () => {
    const { agent } = await startWithProvider();
    const { id } = await agent.send('hello', { budget: 1, role: 'chat' }, SAME);
    const message = { ...SAME, role: 'user', parts: [{ kind: 'text', text: 'hello' }] };
    expect((await agent.result('message/send', { message, metadata: { role: 'chat', budget: 1 } })).id).toBe(id);
  });

  test('is a new message with other text, options, context or caller', async () => {
    const { agent, other } = await startWithProvider();
    const tasks = [
      await agent.send('hello', {}, SAME),
      await agent.send('goodbye', {}, SAME),
      await agent.send('hello', { budget: 1 }, SAME),
      await agent.send('hello', {}, { ...SAME, contextId: 'elsewhere' }),
      await other.send('hello', {}, SAME),
    ];
    expect(new Set(tasks.map(({ id }) => id)).size).toBe(5);
  });

  test('tells long texts apart by one character, a lone surrogate too', async () => {
    const { agent } = await startWithProvider(() => ({ text: 'Done' }));
    const ids: string[] = [];
    for (const last of ['a', 'b', '\ud800', '\ud801', 'a', '\ud801'])
      ids.push((await agent.send('long '.repeat(1000) + last, {}, SAME)).id);
    expect(ids.map((id) => ids.indexOf(id))).toEqual([0, 1, 2, 3, 0, 3]);
  });

  test('starts one turn when it answers a question', async () => {
    const { agent } = await startSignalbox({ skills: [Nag] });
    const { id: taskId } = await agent.send('first', { skill: 'nag' });
    await Promise.all([1, 2, 3].map(() => agent.send('second', {}, { ...SAME, taskId })));
    const { history } = await agent.send('second', {}, { ...SAME, taskId });
    expect(history.map(({ parts }) => parts[0].text)).toEqual(['first', 'And then?', 'second', 'And then?']);
  });

  test('is always a new message with deduplication off', async () => {
    const { agent, provider } = await startWithProvider(undefined, { settings: { tasks: { deduplicate: false } } });
    expect((await agent.send('hello', {}, SAME)).id).not.toBe((await agent.send('hello', {}, SAME)).id);
    expect(provider.calls).toHaveLength(2);
  });
});
