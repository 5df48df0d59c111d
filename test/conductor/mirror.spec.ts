import { describe, expect, it } from '@jest/globals';
import { ADMIN_KEY, KEY } from '../support/signalbox.js';
import { query } from '../support/sql.js';
import { eventually, gate } from '../support/waiting.js';
import { caughtUp, jobIdsIn, MANIFEST, startWithHub } from './helpers.js';

const tasksFor = (list, ids: string[]) =>
  eventually(async () => {
    const page = await list();
    expect(jobIdsIn(page)).toEqual(ids);
    return page.tasks;
  });

describe('the mirror', () => {
  it("shows others' jobs to admins alone, and skips what it cannot read", async () => {
    const { hub, list, until } = await startWithHub();
    hub.send('data: not json\n\n');
    hub.send('data: {"id":2,"type":"task.created","payload":{"task_id":"numeric-event-id"}}\n\n');
    hub.emit('task.created', { task_id: '..' });
    hub.emit('terminal.output', { task_id: 'huge', text: 'x'.repeat(5 * 2 ** 20) });
    const id = hub.create('council');
    const [task] = await tasksFor(list, [id]);
    expect(task).toMatchObject({
      owner: 'conductor:hub',
      input: { messages: [{ content: `Conductor task ${id} (council)` }] },
    });
    expect((await list(KEY)).total).toBe(0);
    hub.end(id, 'failed', { error: 'Tests failed' });
    await until(task.id, { state: 'failed', artifacts: [{ type: 'error', content: 'Tests failed' }] });
    expect(hub.callsTo('GET /v1/events')).toHaveLength(1);
  });

  it("makes one task for a job whose events come before the hub's reply", async () => {
    const { hub, folder, delegate, list, until } = await startWithHub();
    let other = '';
    hub.beforeReply = async (id) => {
      hub.end(id, 'completed', MANIFEST);
      other = hub.create();
      await caughtUp(hub, folder);
      // A job that was known before the submission cannot be it, so its task shows that the mirror has looked.
      await query(folder, 'UPDATE conductor_jobs SET known_since = 0 WHERE id = ?', other);
      await eventually(async () => expect(jobIdsIn(await list())).toContain(other));
    };
    const { status, body } = await delegate();
    expect(status).toBe(201);
    await until(body.task_id, { state: 'completed', metadata: { conductor: MANIFEST } });
    expect([jobIdsIn(await list()), jobIdsIn(await list(KEY))]).toEqual([['job-1', other], ['job-1']]);
  });

  it('resumes from its cursor, and is not moved by a replay', async () => {
    const { hub, folder, delegate, list, read, until } = await startWithHub();
    const { task_id: id } = (await delegate()).body;
    hub.emit('task.scheduled', { task_id: 'job-1', runner_id: 'r1' });
    hub.end(hub.create(), 'completed');
    await caughtUp(hub, folder);
    const before = await until(id, { metadata: { conductor: { runner: 'r1' } } });
    const cursor = hub.lastEventId;
    await hub.goDown();
    hub.replaysAll = true;
    await hub.comeUp();
    hub.create();
    await tasksFor(list, ['job-1', 'job-2', 'job-3']);
    expect(hub.callsTo('GET /v1/events').map((call) => call.cursor)).toEqual(['0', cursor]);
    expect((await read(id)).events).toEqual(before.events);
  });

  it('forgets a job with its task, and a replay does not bring it back', async () => {
    const settings = { tasks: { retention: '1s', sweepEvery: '20ms' }, conductor: { refresh: '50ms' } };
    const { hub, folder, delegate, list } = await startWithHub({ settings });
    hub.end((await delegate()).body.conductor_task_id, 'completed');
    await eventually(async () => expect(await query(folder, 'SELECT id FROM conductor_jobs')).toEqual([]));
    await hub.goDown();
    hub.replaysAll = true;
    await hub.comeUp();
    const id = hub.create('solo', new Date(Date.now() + 60_000));
    await caughtUp(hub, folder);
    expect(await query(folder, 'SELECT id FROM conductor_jobs')).toEqual([{ id }]);
    await tasksFor(list, [id]);
  });

  it('keeps a silent job past the TTL, and asks the hub about endings that no event told of', async () => {
    const settings = { tasks: { ttl: '500ms', sweepEvery: '20ms' }, conductor: { refresh: '50ms' } };
    const { hub, delegate, read, until } = await startWithHub({ settings });
    const [done, lost] = [(await delegate()).body.task_id, (await delegate()).body.task_id];
    await eventually(async () => {
      const { createdAt, expiresAt } = await read(lost);
      expect(Date.parse(expiresAt) - Date.parse(createdAt)).toBeGreaterThan(1500);
    });
    hub.jobs.set('job-1', { id: 'job-1', status: 'completed', manifest: MANIFEST });
    hub.jobs.delete('job-2');
    await until(done, { state: 'completed', metadata: { conductor: MANIFEST } });
    await until(lost, { state: 'failed', artifacts: [{ content: expect.stringContaining('no longer knows') }] });
  });

  it('opens a silent stream again', async () => {
    const { hub } = await startWithHub({ settings: { conductor: { silence: '50ms' } } });
    await eventually(() => expect(hub.callsTo('GET /v1/events').length).toBeGreaterThan(1));
  });

  it("leaves room for the server's own callers when the hub is busy", async () => {
    const { hub, folder, delegate, list } = await startWithHub({ settings: { load: { maxRunningTasks: 2 } } });
    const first = hub.create();
    await tasksFor(list, [first]);
    const second = hub.create();
    await caughtUp(hub, folder);
    expect((await delegate()).status).toBe(201);
    hub.end(first, 'completed');
    await tasksFor(list, [first, second, 'job-3']);
  });
});

describe('a cancel', () => {
  const canceledOn = (hub, id = 'job-1') => eventually(() => expect(hub.jobs.get(id).status).toBe('canceled'));

  it("reaches the hub, from a job's caller or, for another's job, an admin", async () => {
    const { hub, delegate, cancel, list } = await startWithHub();
    expect((await cancel((await delegate()).body.task_id)).body.task.state).toBe('cancelled');
    await canceledOn(hub);
    const [task] = await tasksFor(list, ['job-1', hub.create()]);
    expect((await cancel(task.id)).status).toBe(404);
    await cancel(task.id, ADMIN_KEY);
    await canceledOn(hub, 'job-2');
  });

  it('on the hub cancels the task', async () => {
    const { hub, delegate, until } = await startWithHub();
    const { body } = await delegate();
    hub.end('job-1', 'canceled');
    const task = await until(body.task_id, { state: 'cancelled', metadata: { conductor: { state: 'canceled' } } });
    expect(task.events.at(-1).message).toBe('Cancelled on the Conductor hub');
  });

  it("that comes before the hub's reply follows the reply", async () => {
    const { hub, delegate, cancel, list } = await startWithHub();
    const [reached, reply] = [gate(), gate()];
    hub.beforeReply = () => (reached.open(), reply.opened);
    const delegated = delegate();
    await reached.opened;
    await cancel((await list(KEY)).tasks[0].id);
    expect((await delegated).body.error).toBe('Cancelled by client');
    reply.open();
    await canceledOn(hub);
    expect((await list()).total).toBe(1);
  });

  it.each([503, 404])('is tried again after a %i, even once the task is purged', async (status) => {
    const settings = { tasks: { retention: '1ms', sweepEvery: '20ms' } };
    const { hub, delegate, cancel, read } = await startWithHub({ settings });
    const { task_id: id } = (await delegate()).body;
    hub.overrides.set('POST /v1/tasks/job-1/cancel', (response) => response.writeHead(status).end());
    await cancel(id);
    await eventually(async () => expect(await read(id)).toBeUndefined());
    await eventually(() => expect(hub.callsTo('POST /v1/tasks/job-1/cancel').length).toBeGreaterThan(1));
    hub.overrides.clear();
    await canceledOn(hub);
  });
});
