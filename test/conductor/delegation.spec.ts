import { request } from 'node:http';
import { createServer } from 'node:net';
import { describe, expect, it } from '@jest/globals';
import { rest } from '../admin/helpers.js';
import { say } from '../support/agent.js';
import { listen } from '../support/loopback.js';
import { KEY, OTHER_KEY, startSignalbox } from '../support/signalbox.js';
import { eventually } from '../support/waiting.js';
import { callsOn, job, MANIFEST, REPO, startOn, startWithHub } from './helpers.js';
import { HUB_TOKEN, LoopbackHub, ORCHESTRATOR_TOKEN } from './hub.js';

const fleetIn = (skills) => skills.map(({ id }) => id).filter((id) => id.startsWith('conductor'));

describe('POST /api/a2a/tasks', () => {
  it("runs the documented example, and follows the job to its result in the caller's task", async () => {
    const { hub, url, delegate, until, list } = await startWithHub();
    const { post } = (await rest(url)('GET /openapi.json')).body.paths['/api/a2a/tasks'];
    const { status, body } = await delegate(post.requestBody.content['application/json'].examples.example.value);
    expect([status, body]).toMatchObject([201, { conductor_task_id: 'job-1', state: 'submitted' }]);
    expect(Object.keys(body)).toEqual(post.responses[201].content['application/json'].schema.required);
    const [{ token, body: order }] = hub.callsTo('POST /v1/tasks') as [any];
    expect(token).toBe(HUB_TOKEN);
    expect(order).toEqual({
      repo: { ...REPO, base_ref: 'main' },
      spec: { prompt: 'Fix the failing test' },
      mode: 'solo',
    });

    hub.emit('task.scheduled', { task_id: 'job-1', runner_id: 'r1' });
    hub.emit('task.input_required', { task_id: 'job-1' });
    await until(body.task_id, { state: 'working', metadata: { conductor: { runner: 'r1', input_required: true } } });
    hub.end('job-1', 'completed', MANIFEST);
    const task = await until(body.task_id, { state: 'completed' });
    const details = { task_id: 'job-1', state: 'completed', mode: 'solo', from: 'orchestrator', runner: 'r1' };
    expect(task.metadata.conductor).toEqual({ ...details, ...MANIFEST });
    expect(task.artifacts).toEqual([
      { type: 'text', content: 'Fixed it\n\nBranch: conductor/fix' },
      { type: 'json', content: JSON.stringify(MANIFEST) },
    ]);
    expect([(await list(KEY)).total, (await list(OTHER_KEY)).total]).toEqual([1, 0]);
  });

  it("sends the last user message and the skill's profile, with the orchestrator's token for that call alone", async () => {
    const { hub, delegate, list } = await startWithHub({ env: { CONDUCTOR_ORCHESTRATOR_TOKEN: ORCHESTRATOR_TOKEN } });
    const messages = ['user', 'user', 'assistant'].map((role, index) => ({ role, content: `text ${index}` }));
    const options = { repo: { ...REPO, base_ref: 'dev' }, mode: 'council', cli: 'claude', model: 'm2' };
    expect((await delegate(job({ skill: 'conductor-cli-codex', messages }, options))).status).toBe(201);
    const requirements = { cli: 'codex', model: 'm2' };
    expect(hub.calls.filter(({ token }) => token !== HUB_TOKEN)).toMatchObject([
      {
        token: ORCHESTRATOR_TOKEN,
        body: { repo: options.repo, spec: { prompt: 'text 1' }, mode: 'council', requirements },
      },
    ]);
    expect(await list(KEY)).toMatchObject({ total: 1, tasks: [{ skill: 'conductor-cli-codex' }] });
  });

  it('refuses bad requests before there is a task or a job', async () => {
    const keys = [{ id: 'narrow', secret: OTHER_KEY, skills: ['conductor-cli-claude'] }];
    const { hub, url, delegate, list } = await startWithHub({ settings: { keys } });
    for (const [body, field] of [
      [[], 'body'],
      [job({ messages: [] }), 'messages'],
      [job({ skill: 'smart-routing' }), 'skill'],
      [job({ skill: 'conductor-cli-asleep' }), 'skill'],
      [job({ metadata: {} }), 'metadata.conductor.repo.url'],
      [job({}, { repo: {} }), 'metadata.conductor.repo.url'],
      [job({}, { repo: { ...REPO, base_ref: '--help' } }), 'metadata.conductor.repo.base_ref'],
      [job({}, { mode: 3 }), 'metadata.conductor.mode'],
    ]) {
      expect(await delegate(body)).toEqual({
        status: 400,
        body: { field, error: expect.stringContaining(` ${field as string} `) },
      });
    }
    expect((await delegate(job(), null)).status).toBe(401);
    expect((await delegate(job(), OTHER_KEY)).status).toBe(403);
    expect([hub.jobs.size, (await list()).total]).toEqual([0, 0]);
    expect((await delegate(job({ skill: 'conductor-cli-claude' }), OTHER_KEY)).status).toBe(201);
    await rest(url)('PATCH /api/admin/settings', { a2aEnabled: false });
    expect(await delegate([])).toEqual({ status: 503, body: { error: 'A2A endpoint is disabled' } });
  });

  it.each<[string, (response) => unknown, number, RegExp]>([
    ['refuses', (response) => response.writeHead(422).end(`{"error":"no ${HUB_TOKEN}"}`), 422, /422: no \[redacted\]$/],
    ['redirects', (response) => response.writeHead(307, { location: '/v1/tasks' }).end(), 503, /HTTP 307$/],
    ['is behind a gateway that gives up', (response) => response.writeHead(504).end(), 504, /504.*not sent again/],
    ['gives no id', (response) => response.end('{}'), 503, /without a job id.*not sent again/],
    ['hangs up', (response) => response.destroy(), 503, /not sent again/],
    ['stalls in its reply', (response) => response.write('{'), 503, /no answer within 1000 ms.*not sent again/],
    ['says too much', (response) => response.end('x'.repeat(5 * 2 ** 20)), 503, /over 4 MB/],
  ])('fails the task when the hub %s', async (_how, answer, status, error) => {
    const { hub, delegate, read } = await startWithHub({ settings: { conductor: { timeout: '1s' } } });
    hub.overrides.set('POST /v1/tasks', answer);
    const reply = await delegate();
    expect(reply).toMatchObject({ status, body: { error: expect.stringMatching(error) } });
    expect([(await read(reply.body.task_id)).state, hub.callsTo('POST /v1/tasks').length]).toEqual(['failed', 1]);
  });

  it.each(['an event', 'its record'])("keeps the hub's token out of a result that comes in %s", async (source) => {
    const { hub, delegate, until } = await startWithHub({ settings: { conductor: { refresh: '50ms' } } });
    const { conductor_task_id: id, task_id } = (await delegate()).body;
    const manifest = { summary: `Used ${HUB_TOKEN}`, error: `Refused ${HUB_TOKEN}` };
    if (source === 'an event') hub.end(id, 'failed', manifest);
    else hub.jobs.set(id, { id, status: 'failed', manifest });
    const task = await until(task_id, { state: 'failed' });
    expect(task.metadata.conductor).toMatchObject({ summary: 'Used [redacted]', error: 'Refused [redacted]' });
    expect(JSON.stringify(task)).not.toContain(HUB_TOKEN);
  });

  it('reaches a plain HTTP hub through a proxy that makes no tunnels', async () => {
    const hub = await LoopbackHub.start();
    const forwarded: string[] = [];
    const { url: proxy } = await listen((incoming, response) => {
      const { method, url, headers } = incoming;
      forwarded.push(`${method} ${url}`);
      const onward = request(hub.url + url!.replace(hub.url, ''), { method, headers, agent: false }, (answer) =>
        answer.pipe(response.writeHead(answer.statusCode!, answer.headers)),
      );
      incoming.pipe(onward.on('error', () => response.destroy()));
    });
    const { delegate } = await startOn(hub, { env: { HTTP_PROXY: proxy }, settings: { conductor: { timeout: '2s' } } });
    expect((await delegate()).status).toBe(201);
    expect(forwarded).toContain(`POST ${hub.url}/v1/tasks`);
  });

  it('gives up on a proxy that never opens its tunnel', async () => {
    const proxy = await listen(createServer());
    const hub = await LoopbackHub.start();
    const env = {
      CONDUCTOR_HUB_URL: hub.url.replace('http', 'https'),
      HTTPS_PROXY: proxy.url,
    };
    const { delegate } = await startOn(hub, { env, settings: { conductor: { timeout: '200ms' } } });
    expect((await delegate()).status).toBe(503);
  });

  it('answers 503 with no hub configured, where no fleet skill exists', async () => {
    const { url, agent } = await startSignalbox();
    const { delegate, skills } = callsOn(url);
    expect((await delegate(job({ metadata: {} }))).status).toBe(400);
    expect(await delegate()).toMatchObject({
      status: 503,
      body: { error: expect.stringContaining('CONDUCTOR_HUB_URL') },
    });
    expect(fleetIn(await skills())).toEqual([]);
    await expect(agent.send('hi', { skill: 'conductor' })).rejects.toThrow('Unknown skill');
  });

  it('answers 503 while the hub is down, which harms nothing else, and recovers', async () => {
    const hub = await LoopbackHub.start();
    await hub.goDown();
    const { url, agent, delegate, fleetListed } = await startOn(hub);
    expect(await delegate()).toMatchObject({
      status: 503,
      body: { error: expect.stringMatching(/\(ECONNREFUSED\)$/) },
    });
    expect((await delegate(job({ skill: 'conductor-cli-codex' }))).status).toBe(503);
    expect((await rest(url)('GET /health/ready')).status).toBe(200);
    expect((await agent.send('hi', { skill: 'list-capabilities' })).status.state).toBe('TASK_STATE_COMPLETED');
    await hub.comeUp();
    await fleetListed();
    expect((await delegate(job({ skill: 'conductor-cli-codex' }))).status).toBe(201);
  });
});

describe('fleet skills', () => {
  it('show on the cards, in the catalog and in OpenAPI, and follow the runners', async () => {
    const { hub, url, skills } = await startWithHub({ settings: { conductor: { refresh: '50ms' } } });
    const ids = ['conductor', 'conductor-cli-claude', 'conductor-cli-codex', 'conductor-skill-review'];
    expect(fleetIn(await skills())).toEqual(ids);
    expect((await skills()).find(({ id }) => id === ids[2])).toMatchObject({
      tags: ['conductor', 'fleet', 'cli', 'codex'],
      description: expect.stringContaining('2 runners. Models: m1, m2.'),
    });
    const get = async (path: string) => (await rest(url)(`GET ${path}`)).body;
    expect(fleetIn((await get('/.well-known/agent.json')).skills)).toEqual(ids);
    expect(await get('/catalog/skill/conductor-cli-codex/SKILL.md')).toContain('codex CLI');
    const { schemas } = (await get('/openapi.json')).components;
    expect(schemas['Options.conductor-cli-codex'].properties.conductor.properties.repo.required).toEqual(['url']);

    hub.runners = [null, { capabilities: { clis: [7, { profile: 'not an id' }, { profile: 'new' }], skills: 'x' } }];
    await eventually(async () => expect(fleetIn(await skills())).toEqual(['conductor', 'conductor-cli-new']));
  });

  it('stream through /a2a like any other', async () => {
    const { hub, agent } = await startWithHub();
    const options = { skill: 'conductor-skill-review', conductor: { repo: REPO } };
    const stream = await agent.stream('SendStreamingMessage', say('Look at it', options));
    await stream.until(({ result }) => result.statusUpdate?.metadata?.conductor);
    expect(hub.callsTo('POST /v1/tasks')[0]!.body.spec.prompt).toBe('Use the skill "review".\n\nLook at it');
    hub.end('job-1', 'completed', MANIFEST);
    const results = (await stream.all()).map(({ result }) => result);
    expect(results.at(-2).artifactUpdate.artifact.parts).toMatchObject([{ data: MANIFEST }]);
    expect(results.at(-1).statusUpdate.status.state).toBe('TASK_STATE_COMPLETED');
    await expect(agent.send('hi', { skill: 'conductor' })).rejects.toThrow('params.metadata.conductor.repo.url');
  });
});
