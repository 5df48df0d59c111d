import { json } from 'node:stream/consumers';
import { describe, expect, it, jest } from '@jest/globals';
import fc from 'fast-check';
import { Agent } from 'undici';
import { AgentSettings } from '../../src/config/agent-settings.js';
import { resolveConfig } from '../../src/config/config.js';
import { Secrets } from '../../src/config/secrets.js';
import { AgentClient } from '../../src/delegation/agents/agent-client.js';
import type { RemoteEvent } from '../../src/delegation/agents/remote-event.js';
import { readEvent, readRunners } from '../../src/delegation/conductor/protocol.js';
import { Log } from '../../src/telemetry/log.js';
import { startWithAgent } from '../agents/helpers.js';
import { caughtUp, MANIFEST, startWithHub } from '../conductor/helpers.js';
import { say } from '../support/agent.js';
import { listen } from '../support/loopback.js';
import { collect } from '../support/official-clients.js';
import { cleanUp } from '../support/signalbox.js';
import { stateOf } from '../tasks/helpers.js';
import { anyOf, fuzz, inHeader, mutated, mutatedBytes, mutatedText, oddText } from './mutations.js';

describe("the Conductor hub's events", () => {
  const payload = {
    task_id: 'job',
    mode: 'solo',
    from: 'cli',
    runner_id: 'r1',
    manifest: { ...MANIFEST, error: 'No' },
  };
  const types = ['created', 'scheduled', 'input_required', 'completed', 'failed', 'canceled'].map(
    (name) => `task.${name}`,
  );

  it('give a cursor that fits in a URL and a real time, or nothing', () => {
    const secrets = new Secrets(resolveConfig({}, {}));
    const event = { id: '7', type: 'task.completed', ts: '2027-01-31T12:00:00Z', payload };
    const texts = fc.oneof(
      mutated(event).map((value) => JSON.stringify(value)),
      mutatedBytes(Buffer.from(JSON.stringify(event))).map(String),
    );
    return fuzz(texts, 200, (text) => {
      const { cursor = '0', news } = readEvent(text, secrets) ?? {};
      expect(cursor).toMatch(/^[!-~]{1,200}$/);
      expect(new Date(news?.at ?? 0).getTime()).not.toBeNaN();
    });
  });

  it('never stop the mirror, or spoil the list of tasks', async () => {
    const { hub, folder, app, list } = await startWithHub();
    const logged = jest.spyOn(app.get(Log), 'error');
    let jobs = 0;
    await fuzz(
      fc.array(fc.tuple(fc.constantFrom(...types), mutated(payload)), { minLength: 10 }),
      5,
      async (events) => {
        for (const [type, fields] of events)
          hub.emit(type, fields?.task_id === 'job' ? { ...fields, task_id: `job-${jobs++ >> 1}` } : fields);
        await caughtUp(hub, folder);
        expect(logged.mock.calls).toEqual([]);
        expect(await list()).toHaveProperty('tasks');
      },
    );
    expect((await list()).total).toBeGreaterThan(0);
  });
});

it("the hub's list of runners gives only names", () => {
  const runner = { online: true, capabilities: { clis: [{ profile: 'p', models: [{ id: 'm' }] }], skills: ['s'] } };
  const namesIn = (list) =>
    readRunners(list).flatMap(({ clis, skills }) => [
      ...clis.flatMap(({ profile, models }) => [profile, ...models]),
      ...skills,
    ]);
  expect(namesIn([runner])).toEqual(['p', 'm', 's']);
  return fuzz(mutated(runner), 100, (changed) => {
    for (const name of namesIn([changed])) expect(name).toMatch(/^[^]{1,501}$/);
  });
});

const metadata = { cost_envelope: { actual: 0.5, currency: 'USD' } };
const ids = { taskId: 'task', contextId: 'context' };

function replies(parts: object[], role: string, state: string) {
  const message = { kind: 'message', messageId: 'message', role, parts, metadata };
  const status = { state, message, timestamp: '2027-01-31T12:00:00Z' };
  const artifact = { artifactId: 'answer', name: 'Answer', description: 'All of it', parts };
  return {
    message,
    task: { kind: 'task', id: 'task', contextId: 'context', status, artifacts: [artifact], metadata },
    statusUpdate: { kind: 'status-update', ...ids, status, final: true },
    artifactUpdate: { kind: 'artifact-update', ...ids, artifact, append: true, lastChunk: true },
  };
}

const partsV1 = [
  { text: 'Hi', mediaType: 'text/plain' },
  { data: { a: 1 } },
  { raw: 'aGk=', filename: 'a' },
  { url: 'urn:a' },
];
const partsV03 = [
  { kind: 'text', text: 'Hi' },
  { kind: 'data', data: { a: 1 } },
  { kind: 'file', file: { bytes: 'aGk=', name: 'a', mimeType: 'image/png' } },
  { kind: 'file', file: { uri: 'urn:a' } },
];

/** The fields that are stored as text, and hold something else. */
function misfitsIn({ taskId, said, artifacts }: RemoteEvent) {
  const parts: any[] = [...said, ...artifacts.flatMap((artifact) => artifact.parts)];
  const required = [
    ...artifacts.map(({ artifactId }) => artifactId),
    ...parts.flatMap((part) =>
      part.kind === 'data' ? [] : [part.kind === 'text' ? part.text : (part.bytes ?? part.url)],
    ),
  ];
  const optional = [
    taskId,
    ...artifacts.flatMap(({ name, description }) => [name, description]),
    ...parts.flatMap(({ mediaType, filename }) => [mediaType, filename]),
  ];
  return [...required, ...optional.filter((value) => value !== undefined)]
    .filter((value) => typeof value !== 'string')
    .map((value) => ({ value }));
}

describe("a remote agent's replies", () => {
  it.each([
    [
      '1.0',
      Object.entries(replies(partsV1, 'ROLE_AGENT', 'TASK_STATE_COMPLETED')).map(([name, reply]) => ({
        [name]: reply,
      })),
    ],
    ['0.3', Object.values(replies(partsV03, 'agent', 'completed'))],
  ])('in A2A %s fail the call or give sound events', async (protocolVersion, samples) => {
    let result: unknown;
    const { url } = await listen((request, response) => {
      const supportedInterfaces = [{ url, protocolBinding: 'JSONRPC', protocolVersion }];
      if (request.method === 'GET')
        return void response.end(JSON.stringify({ supportedInterfaces, capabilities: { streaming: true } }));
      void json(request).then(({ id }: any) => {
        response.writeHead(200, { 'content-type': 'text/event-stream' });
        response.end(`data: ${JSON.stringify({ jsonrpc: '2.0', id, result })}\n\n`);
      });
    });
    const dispatcher = new Agent();
    cleanUp(() => dispatcher.destroy());
    const client = await AgentClient.connect(Object.assign(new AgentSettings(), { id: 'remote', url }), dispatcher);
    const hear = (reply: unknown) => {
      result = reply;
      const outgoing = { messageId: 'message', parts: [], metadata: {} };
      return collect(client.send(outgoing, { signal: new AbortController().signal }));
    };
    for (const sample of samples) expect(await hear(sample)).toHaveLength(1);

    await fuzz(anyOf(samples.map(mutated)), 100, async (reply) => {
      const events = await hear(reply).catch(() => []);
      expect(events.flatMap(misfitsIn)).toEqual([]);
      for (const { cost } of events) if (typeof cost === 'object') expect(cost.total).toBeGreaterThanOrEqual(0n);
    });
  });
});

it('a damaged traceparent or request id fails no call, and reaches an agent only in a sound form', async () => {
  const { agent, remote } = await startWithAgent((turn) => turn.end());
  const sound = '00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01';
  const headers = fc.record({ traceparent: mutatedText(sound).map(inHeader), 'x-request-id': oddText.map(inHeader) });
  await fuzz(headers, 40, async (sent) => {
    const { result } = await agent.call('SendMessage', say('Hi'), sent);
    expect(stateOf(result.task)).toBe('completed');
    const { traceparent = sound, 'x-request-id': requestId } = remote.headers.at(-1);
    expect(traceparent).toMatch(/^00-[\da-f]{32}-[\da-f]{16}-[\da-f]{2}$/);
    expect(requestId).toMatch(/^[!-~]{1,200}$/);
  });
});
