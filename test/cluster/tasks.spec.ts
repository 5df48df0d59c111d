import { describe, expect, it, jest } from '@jest/globals';
import { Cluster } from '../../src/cluster/cluster.js';
import { Database } from '../../src/database/database.js';
import { MIGRATIONS } from '../../src/database/migrations/index.js';
import { askForInput, complete } from '../../src/index.js';
import { TaskRunner } from '../../src/tasks/engine/task-runner.js';
import { rest } from '../admin/helpers.js';
import { startLink } from '../postgres/helpers.js';
import { Agent, answerOf, EventStream, say } from '../support/agent.js';
import { ADMIN_KEY, OTHER_KEY } from '../support/signalbox.js';
import { databaseIn, onPostgres, query } from '../support/sql.js';
import { eventually, gate } from '../support/waiting.js';
import { historyOf, skill, startPuppet, stateOf, statesIn, textIn, times } from '../tasks/helpers.js';
import { heldAnswer, sharedFolder, startNode, startPair, storedStates } from './helpers.js';

async function startPuppets(settings = {}) {
  const folder = await sharedFolder();
  return { folder, a: await startPuppet({ folder, settings }), b: await startPuppet({ folder, settings }) };
}

onPostgres(describe)("another node's task", () => {
  it('can be read, listed, followed and resumed', async () => {
    const { script, finish } = heldAnswer();
    const { a, b } = await startPair(script);
    const own = await a.agent.stream('SendStreamingMessage', say('hi'));
    const { id } = (await own.next()).result.task;
    const { eventId } = await own.until(({ result }) => result.artifactUpdate);
    own.close();
    // At once, when the text that the caller has seen may not be stored yet.
    const resumed = await b.agent.stream('SubscribeToTask', { id }, { 'last-event-id': eventId });
    const followed = await b.agent.stream('SubscribeToTask', { id });
    expect(stateOf(await b.agent.get(id))).toBe('working');
    expect((await b.agent.result('ListTasks', {})).tasks.map((task) => task.id)).toEqual([id]);
    expect((await b.other.call('GetTask', { id })).error.code).toBe(-32001);
    finish();

    expect(textIn([...own.events, ...(await resumed.all())])).toBe('first second third');
    expect(textIn(await followed.all())).toBe('first second third');
    expect(statesIn(followed.events)).toEqual(['working', 'completed']);
    expect(await b.agent.get(id)).toEqual(await a.agent.get(id));
  });

  it('is followed by polling when notifications are lost', async () => {
    const { script, finish } = heldAnswer();
    const { a, shared, folder } = await startPair(script);
    const link = await startLink((await databaseIn(folder)).DATABASE_URL);
    link.deaf = true;
    const deaf = await startNode({ ...shared, env: { DATABASE_URL: link.url } });
    const stream = await deaf.agent.stream('SubscribeToTask', { id: (await a.agent.start('hi')).id });
    await stream.next();
    finish();
    expect(textIn(await stream.all())).toBe('first second third');
    await a.admin('PATCH', 'settings', { a2aEnabled: false });
    await eventually(async () => expect((await deaf.agent.call('ListTasks', {})).status).toBe(503));
    expect(link.unheard).toBeGreaterThan(0);
  });

  it('is cancelled where it runs, which closes the provider call and reports its cost', async () => {
    const { a, b, provider, folder } = await startPair(heldAnswer().script);
    const stream = await a.agent.stream('SendStreamingMessage', say('hi'));
    const { taskId: id } = (await stream.until(({ result }) => result.artifactUpdate)).result.artifactUpdate;

    const cancelled = await b.agent.result('CancelTask', { id });
    await provider.calls[0]!.closed;
    expect([stateOf(cancelled), answerOf(cancelled), provider.calls[0]!.aborted]).toEqual(['canceled', 'first ', true]);
    expect(cancelled.metadata.cost_envelope.actual).toBeGreaterThan(0);
    expect(statesIn(await stream.all()).at(-1)).toBe('canceled');
    expect((await b.agent.call('CancelTask', { id })).error.code).toBe(-32002);
    await eventually(async () => expect(await query(folder, 'SELECT id FROM task_orders')).toEqual([]));
  });

  it('has one winner in each of 60 races between its end and a cancel', async () => {
    const { a, b, folder } = await startPuppets();
    const outcomes = await Promise.all(
      times(60, async (index) => {
        const { id, finish } = await a.begin(`race ${index}`);
        const cancel = b.agent.call('CancelTask', { id });
        // A third end first, a third race the cancel, and a third come after it.
        if (index % 3 === 1) await a.agent.get(id);
        if (index % 3 === 2) await cancel;
        finish(complete());
        const winner = (await cancel).error?.code === -32002 ? 'completed' : 'canceled';
        expect(await storedStates(folder, id)).toEqual(['submitted', 'working', winner]);
        expect([stateOf(await a.agent.get(id)), stateOf(await b.agent.get(id))]).toEqual([winner, winner]);
        return winner;
      }),
    );
    expect(new Set(outcomes)).toEqual(new Set(['completed', 'canceled']));
  });

  it('is cancelled by an admin, once in the audit', async () => {
    const { a, b, folder } = await startPuppets();
    const { id, task } = await a.begin('hi');
    expect((await rest(b.url)(`POST /api/a2a/tasks/${id}/cancel`)).status).toBe(200);
    expect(task.aborted).toBe(true);
    expect(await query(folder, 'SELECT action, subject FROM audit')).toEqual([{ action: 'task.cancel', subject: id }]);
  });

  it('gets a message once, however many nodes it is sent to', async () => {
    const { a, b } = await startPuppets();
    const { id, task } = await a.begin('hi');
    const more = say('more', undefined, { taskId: id });
    const replies = await Promise.all([b, b, a].map(({ agent }) => agent.result('SendMessage', more)));
    expect(replies.map((reply) => historyOf(reply.task))).toEqual(times(3, () => ['hi', 'more']));
    expect(task.history).toHaveLength(2);
  });

  it('is continued here with its checkpoint, while a reader there follows on', async () => {
    const { a, b } = await startPuppets();
    const first = await a.begin('hi');
    const early = await b.agent.stream('SubscribeToTask', { id: first.id });
    await first.task.saveCheckpoint({ step: 1 });
    first.finish(askForInput('Which?'));
    await early.all();
    const stream = await a.agent.stream('SubscribeToTask', { id: first.id });
    await stream.next();

    const second = await b.begin('that one', { taskId: first.id });
    expect([second.task.checkpoint, second.task.resumed]).toEqual([{ step: 1 }, true]);
    second.task.emitText('done');
    second.finish(complete());
    expect([statesIn(await stream.all()), textIn(stream.events)]).toEqual([
      ['input-required', 'working', 'completed'],
      'done',
    ]);
  });

  it('starts one turn when two nodes get an answer at once', async () => {
    const { a, b, folder } = await startPuppets();
    for (let round = 0; round < 10; round++) {
      const { id, finish } = await a.begin(`ask ${round}`);
      finish(askForInput('Which?'));
      await eventually(async () => expect(stateOf(await b.agent.get(id))).toBe('input-required'));
      await Promise.all([a, b].map(({ agent }, index) => agent.start(`answer ${round} ${index}`, {}, { taskId: id })));
      expect(historyOf(await a.agent.get(id))).toHaveLength(4);
      expect(await storedStates(folder, id)).toEqual(['submitted', 'working', 'input-required', 'working']);
    }
    expect([...a.runs, ...b.runs].filter((text) => text.startsWith('answer'))).toHaveLength(10);
  });

  it('is found by a retry, so the provider is called once', async () => {
    const { a, b, provider } = await startPair();
    for (const params of times(10, (index) => say(`hi ${index}`))) {
      const [first, second] = await Promise.all([a, b].map(({ agent }) => agent.result('SendMessage', params)));
      expect([second, stateOf(second.task)]).toEqual([first, 'completed']);
    }
    expect(provider.callCount).toBe(10);
  });

  it('is remembered in the conversation, in order', async () => {
    const { a, b, provider } = await startPair(({ prompt }) => ({ text: prompt.toUpperCase() }));
    for (const [index, word] of ['one', 'two', 'three', 'four'].entries())
      await [a, b][index % 2]!.agent.send(word, {}, { contextId: 'talk' });
    expect(provider.calls[3]!.messages.map(({ content }) => content).join(' ')).toBe(
      'one ONE two TWO three THREE four',
    );
  });

  it("shows in an admin's feed", async () => {
    const { a, b } = await startPair();
    const feed = new EventStream(await new Agent(b.url, ADMIN_KEY).fetch('/api/a2a/tasks/feed'));
    const { id } = await a.agent.send('hi');
    await feed.until(({ state }) => state === 'completed');
    expect(feed.events.map((event) => [event.id, event.state])).toEqual(
      ['submitted', 'working', 'completed'].map((state) => [id, state]),
    );
  });

  it('expires only by the clock of the node that runs it', async () => {
    const tasks = { ttl: '300ms', sweepEvery: '50ms' };
    const { a, b } = await startPuppets({ tasks });
    const [waiting, silent] = [await a.begin('waiting'), await a.begin('silent')];
    waiting.task.waitOn(() => undefined);
    await eventually(async () => expect(stateOf(await b.agent.get(silent.id))).toBe('failed'));
    expect([stateOf(await b.agent.get(waiting.id)), silent.task.aborted]).toEqual(['working', true]);
  });
});

onPostgres(describe)('a full node', () => {
  it('leaves a task that nobody waits for to another, up to a bound', async () => {
    const folder = await sharedFolder();
    const settings = { load: { maxRunningTasks: 1 } };
    const b = await startPuppet({ folder, settings });
    const a = await startPuppet({ folder, settings });
    await a.begin('on a');
    expect((await a.agent.call('SendMessage', say('blocking'))).status).toBe(503);
    const { id } = await a.agent.start('for b');
    const onB = await b.turn('for b');

    const waiting = await a.agent.start('waits');
    await expect(a.agent.start('one too many')).rejects.toThrow(/running all the tasks that it can/);
    expect(stateOf(await b.agent.get(waiting.id))).toBe('submitted');
    onB.finish(complete());
    await b.turn('waits');
    expect([a.runs, b.runs]).toEqual([['on a'], ['for b', 'waits']]);
    expect(await storedStates(folder, id)).toEqual(['submitted', 'working', 'completed']);
  });

  it("blames a caller's own limit only when that is what it has reached", async () => {
    const keys = [{ id: 'other', secret: OTHER_KEY, rateLimit: { concurrency: 2 } }];
    const { a: b, b: a } = await startPuppets({ keys, load: { maxRunningTasks: 1 } });
    await Promise.all([a.begin('on a'), b.other.start('on b')]);
    const { id } = await a.agent.start('fills the backlog');
    const leave = () => a.other.call('SendMessage', { ...say('left'), configuration: { returnImmediately: true } });
    expect(await leave()).toMatchObject({ status: 503, error: { message: expect.stringContaining('all the tasks') } });

    await a.agent.result('CancelTask', { id });
    expect([(await leave()).status, (await leave()).status]).toEqual([200, 429]);
  });

  it('runs a task once if it claims it before hearing that it was stored', async () => {
    // The one that starts second knows at once that it is not alone.
    const { a: b, b: a } = await startPuppets({ load: { maxRunningTasks: 2 } });
    const running = await Promise.all([a, a, b, b].map((node, index) => node.begin(`fills ${index}`)));
    const [database, heard] = [a.app.get(Database), gate()];
    const commit = database.commit.bind(database);
    jest.spyOn(database, 'commit').mockImplementationOnce((writes) => commit(writes).then(() => heard.opened));
    const claims = jest.spyOn(a.app.get(TaskRunner), 'begin');
    const sent = a.agent.start('left');
    await eventually(async () => expect((await b.agent.result('ListTasks', {})).tasks).toHaveLength(5));
    for (const { finish } of running.slice(0, 2)) finish(complete());
    await eventually(() => expect(claims).toHaveBeenCalled());
    heard.open();

    const { id } = await sent;
    await eventually(async () => expect(stateOf(await a.agent.get(id))).toBe('working'));
    expect(a.runs.filter((text) => text === 'left')).toHaveLength(1);
  });

  it('leaves a task to a node that has yet to hear of its key', async () => {
    const [folder, settings] = [await sharedFolder(), { load: { maxRunningTasks: 1 } }];
    const b = await startPuppet({ folder, settings });
    const a = await startPuppet({ folder, settings });
    await a.begin('on a');
    const heard = gate();
    void b.app.get(Cluster).locks.inTurnHere('keys', () => heard.opened);
    const team = new Agent(a.url, (await rest(a.url)('POST /api/admin/keys', { id: 'team' })).body.secret);
    const catchUps = jest.spyOn(b.app.get(Cluster), 'catchUp');
    const { id } = await team.start('for b');
    await eventually(async () =>
      expect(catchUps.mock.calls.length > 0 || stateOf(await team.get(id)) === 'failed').toBe(true),
    );
    heard.open();
    await eventually(async () => expect(stateOf(await team.get(id))).toBe('working'));
  });
});

onPostgres(describe)('nodes that start together', () => {
  it('migrate once, and purge and expire each task once', async () => {
    const folder = await sharedFolder();
    const asked = gate();
    const skills = [
      skill('ask', ({ text }) => (text === 'ask' ? asked.opened.then(() => askForInput('Which?')) : complete())),
    ];
    const settings = { defaultSkill: 'ask', tasks: { sweepEvery: '20ms', inputTtl: '50ms', retention: '2s' } };
    const nodes = await Promise.all(times(4, () => startNode({ folder, settings, skills })));
    expect(await query(folder, 'SELECT id FROM migrations')).toHaveLength(MIGRATIONS.length);

    const tasks = await Promise.all(times(12, (index) => nodes[index % 4]!.agent.start('ask')));
    asked.open();
    for (const { id } of tasks) {
      await eventually(async () =>
        expect(await storedStates(folder, id)).toEqual(['submitted', 'working', 'input-required', 'failed']),
      );
    }
    await eventually(async () => expect(await query(folder, 'SELECT id FROM tasks')).toEqual([]));
    expect(await query(folder, 'SELECT count FROM finished_task_counts')).toEqual([{ count: 0 }]);
  });
});

onPostgres(describe)('a node with another secret', () => {
  it('is refused while the others run, and starts once they have stopped', async () => {
    const first = await startNode({});
    const stranger = { folder: first.folder, env: { SIGNALBOX_SECRET: 'not the secret of the first' } };
    await expect(startNode(stranger)).rejects.toThrow(/running node has a different SIGNALBOX_SECRET/);
    expect(await query(first.folder, 'SELECT id FROM nodes')).toHaveLength(1);
    await startNode({ env: stranger.env });

    await first.close();
    await eventually(() => startNode(stranger));
  });
});
