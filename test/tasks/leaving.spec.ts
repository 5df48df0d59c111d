import { describe, expect, it } from '@jest/globals';
import { Database } from '../../src/database/database.js';
import { complete } from '../../src/index.js';
import { OpenTasks } from '../../src/tasks/engine/open-tasks.js';
import { adminOf } from '../admin/helpers.js';
import { Agent, say } from '../support/agent.js';
import { onSqlite } from '../support/sql.js';
import { eventually } from '../support/waiting.js';
import { startPuppet, stateOf } from './helpers.js';

const OMNIROUTE_SEND = { skill: 'puppet', messages: [{ role: 'user', content: 'Hi' }] };

describe('an OmniRoute stream leaves its task running when it is ended by', () => {
  onSqlite(it)('a database outage', async () => {
    const { agent, app, turn } = await startPuppet();
    const stream = await agent.stream('message/stream', OMNIROUTE_SEND);
    const { task, finish } = await turn('Hi');
    const writer = app.get<Database, any>(Database).connections.writer.source;
    await writer.query('PRAGMA query_only = ON');
    task.emitText('Half');
    expect((await stream.all()).at(-1).error.message).toMatch(/cannot be written/);
    await writer.query('PRAGMA query_only = OFF');
    finish(complete());
    await eventually(async () => expect(stateOf(await agent.get(task.id))).not.toBe('working'));
    expect(stateOf(await agent.get(task.id))).toBe('completed');
  });

  it('a stop of the server', async () => {
    const first = await startPuppet({}, { restartable: true });
    await first.agent.stream('message/stream', OMNIROUTE_SEND);
    const { task } = await first.turn('Hi');
    await first.close();
    const { agent } = await startPuppet({ folder: first.folder }, { restartable: true });
    expect(stateOf(await agent.get(task.id))).toBe('working');
  });

  it("the loss of its key's admin role", async () => {
    const { url, turn } = await startPuppet();
    const { secret } = await adminOf(url)('POST', 'keys', { id: 'team', role: 'admin' });
    const team = new Agent(url, secret);
    const stream = await team.stream('message/stream', OMNIROUTE_SEND);
    const { task } = await turn('Hi');
    await adminOf(url)('PATCH', 'keys/team', { role: 'agent' });
    await stream.all();
    expect(stateOf(await team.get(task.id))).toBe('working');
  });
});

it('a blocking retry counts as a stream, and is let go when its connection closes', async () => {
  const { agent, app, begin } = await startPuppet({ settings: { load: { maxStreams: 1 } } });
  const same = { messageId: 'same' };
  const { id, finish } = await begin('Hi', same);
  const waiters = () => app.get(OpenTasks).use(id, undefined, ({ listeners }) => listeners.size - 1);
  const connection = new AbortController();
  agent.post('SendMessage', say('Hi', undefined, same), {}, connection.signal).catch(() => undefined);
  await eventually(async () => expect(await waiters()).toBe(1));
  expect(await agent.call('SendMessage', say('Hi', undefined, same))).toMatchObject({ status: 503 });

  connection.abort();
  await eventually(async () => expect(await waiters()).toBe(0));
  const retry = agent.send('Hi', undefined, same);
  await eventually(async () => expect(await waiters()).toBe(1));
  finish(complete());
  expect(stateOf(await retry)).toBe('completed');
});
