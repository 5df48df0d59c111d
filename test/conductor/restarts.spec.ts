import { describe, expect, it } from '@jest/globals';
import { sharedFolder } from '../cluster/helpers.js';
import { spawnSignalbox } from '../support/process.js';
import { KEY, OTHER_KEY } from '../support/signalbox.js';
import { onPostgres } from '../support/sql.js';
import { eventually, gate } from '../support/waiting.js';
import { callsOn, job, jobIdsIn, MANIFEST, setupFor, startOn, startWithHub } from './helpers.js';
import { LoopbackHub } from './hub.js';

describe('a job', () => {
  it('outlives any number of restarts while the hub is down, and holds up none of them', async () => {
    const settings = { tasks: { shutdownGrace: '1h' } };
    const { hub, ...first } = await startWithHub({ settings });
    const { task_id: id } = (await first.delegate(job({ skill: 'conductor-cli-codex' }))).body;
    const ids = ['job-1', hub.create()];
    await eventually(async () => expect(jobIdsIn(await first.list())).toEqual(ids));
    await hub.goDown();
    let server = first;
    for (let restarts = 0; restarts < 7; restarts++) {
      await server.close();
      server = await startOn(hub, { folder: first.folder, settings });
    }
    for (const jobId of ids) hub.end(jobId, 'completed', MANIFEST);
    await hub.comeUp();
    await server.until(id, { state: 'completed', metadata: { conductor: MANIFEST } });
    await eventually(async () =>
      expect((await server.list()).tasks).toMatchObject(ids.map(() => ({ state: 'completed' }))),
    );
    expect(hub.callsTo('POST /v1/tasks')).toHaveLength(1);
  });

  it('is cancelled after a restart, if the hub was down for the cancel', async () => {
    const { hub, folder, delegate, cancel, close } = await startWithHub();
    const { task_id: id } = (await delegate()).body;
    await hub.goDown();
    await cancel(id);
    await close();
    await hub.comeUp();
    await startOn(hub, { folder });
    await eventually(() => expect(hub.jobs.get('job-1').status).toBe('canceled'));
  });

  it('is followed to its end though its key has lost the skill meanwhile', async () => {
    const { hub, folder, delegate, close } = await startWithHub();
    const { task_id: id } = (await delegate(job(), OTHER_KEY)).body;
    await close();
    const { until } = await startOn(hub, {
      folder,
      settings: { keys: [{ id: 'other', secret: OTHER_KEY, skills: [] }] },
    });
    hub.end('job-1', 'completed');
    await until(id, { state: 'completed' });
  });

  it("keeps its task when the server stops before the hub's reply", async () => {
    const { hub, folder, delegate, close } = await startWithHub();
    const [reached, reply] = [gate(), gate()];
    hub.beforeReply = () => (reached.open(), reply.opened);
    const delegated = delegate().catch(() => undefined);
    await reached.opened;
    const closed = close();
    await delegated;
    reply.open();
    await closed;
    const { list } = await startOn(hub, { folder });
    hub.end('job-1', 'completed');
    await eventually(async () => expect((await list(KEY)).tasks).toMatchObject([{ state: 'completed' }]));
    expect([(await list()).total, hub.jobs.size]).toEqual([1, 1]);
  });

  it("is not sent again after a crash before the hub's reply, and the task says so", async () => {
    const hub = await LoopbackHub.start();
    const victim = await spawnSignalbox(setupFor(hub));
    const crashed = gate();
    hub.beforeReply = () => victim.crash().then(() => crashed.open());
    await expect(callsOn(victim.url).delegate()).rejects.toThrow();
    await crashed.opened;
    const { list } = await startOn(hub, { folder: victim.folder, settings: { conductor: { timeout: '500ms' } } });
    const error = { content: expect.stringContaining('may have reached the hub') };
    await eventually(async () =>
      expect((await list(KEY)).tasks).toMatchObject([{ state: 'failed', artifacts: [error] }]),
    );
    await eventually(async () => expect(jobIdsIn(await list())).toContain('job-1'));
    expect(hub.jobs.size).toBe(1);
  });
});

onPostgres(describe)('two nodes', () => {
  it('mirror one at a time, pass on events and cancels, and take over from each other', async () => {
    const [hub, folder] = [await LoopbackHub.start(), await sharedFolder()];
    const leader = await spawnSignalbox(setupFor(hub, { folder, settings: { cluster: { lease: '2s' } } }));
    await eventually(() => expect(hub.streams.size).toBe(1));
    const [a, b] = [callsOn(leader.url), await startOn(hub, { folder })];
    const finished = (await b.delegate()).body.task_id;
    const canceled = (await b.delegate()).body.task_id;
    const inherited = (await a.delegate()).body.task_id;
    const ids = ['job-1', 'job-2', 'job-3', hub.create()];

    hub.end('job-1', 'completed', MANIFEST);
    await a.until(finished, { state: 'completed' });
    await b.cancel(canceled);
    await eventually(() => expect(hub.jobs.get('job-2').status).toBe('canceled'));
    await eventually(async () => expect(jobIdsIn(await b.list())).toEqual(ids));
    expect(hub.callsTo('GET /v1/events')).toHaveLength(1);

    await leader.kill();
    for (const id of ids.slice(2)) hub.end(id, 'completed', MANIFEST);
    await b.until(inherited, { state: 'completed', metadata: { conductor: MANIFEST } });
    const states = ['completed', 'completed', 'cancelled', 'completed'];
    await eventually(async () => expect((await b.list()).tasks.map(({ state }) => state)).toEqual(states));
    expect([hub.streams.size, hub.callsTo('POST /v1/tasks').length]).toEqual([1, 3]);
  });
});
