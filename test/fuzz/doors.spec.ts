import { randomUUID } from 'node:crypto';
import { describe, expect, it, jest } from '@jest/globals';
import * as sdk from '@a2a-js/sdk';
import { status } from '@grpc/grpc-js';
import fc from 'fast-check';
import { methodsV03 } from '../../src/rpc/grpc/service-v03.js';
import { methodsV1 } from '../../src/rpc/grpc/service-v1.js';
import { SkillRegistry } from '../../src/skills/skill-registry.js';
import { Log } from '../../src/telemetry/log.js';
import { rest } from '../admin/helpers.js';
import { Agent } from '../support/agent.js';
import { callHttp, grpcCaller, type HttpCall, operationsAt } from '../support/doors.js';
import { listen } from '../support/loopback.js';
import { ADMIN_KEY, providerSettings, startProvider, startSignalbox } from '../support/signalbox.js';
import { anyOf, fuzz, inHeader, mutated, mutatedBytes, mutatedText, oddText, SIGNS_OF_A_BUG } from './mutations.js';
import { COMBO, KEY_TERMS, providerAt, rpcSamples } from './samples.js';

const HEADERS = { authorization: `Bearer ${ADMIN_KEY}`, accept: 'application/json, text/event-stream' };

const envelope = (method: string, params: unknown) => ({ jsonrpc: '2.0', id: 1, method, params });
const escaped = (text: string) => encodeURIComponent(text.toWellFormed());
const queryOf = (fields) =>
  Object.entries<string>(fields)
    .map((pair) => pair.map(escaped).join('='))
    .join('&');

/** One of the texts mutated, and the others as they are. */
const oneMutated = (fields: Record<string, string>) =>
  anyOf(Object.entries(fields).map(([name, value]) => mutatedText(value).map((text) => ({ ...fields, [name]: text }))));

async function start() {
  const provider = await startProvider();
  const hook = await listen((_request, response) => response.end());
  const providers = [providerSettings('a', provider, { models: providerAt('').models.with(1, { id: 'm2' } as any) })];
  const server = await startSignalbox({
    settings: { providers, push: { allow: [hook.host] } },
    env: { GRPC_PORT: '0' },
  });
  const logged = jest.spyOn(server.app.get(Log), 'error');
  const admin = new Agent(server.url, ADMIN_KEY);
  const { id } = await admin.send('Hi').then(() => admin.send('Hi again'));
  const cursor = (await admin.result('ListTasks', { pageSize: 1 })).nextPageToken;
  const countTasks = async () => (await rest(server.url)('GET /api/a2a/tasks?limit=1')).body.total;
  let tasks = await countTasks();
  expect(tasks).toBe(2);

  /** `refusal` is its message, if the call was refused. */
  async function judge(reply: string, refusal: string | undefined) {
    const before = tasks;
    tasks = await countTasks();
    expect(logged.mock.calls.splice(0)).toEqual([]);
    expect(reply).not.toMatch(SIGNS_OF_A_BUG);
    if (refusal !== undefined) expect([refusal, tasks]).toEqual([expect.stringMatching(/\w+ \w+/), before]);
  }

  async function check({ body, ...call }: HttpCall) {
    const bytes =
      Buffer.isBuffer(body) || body === undefined
        ? body
        : Buffer.from(JSON.stringify(body).replace('"fresh"', `"${randomUUID()}"`));
    const reply = await callHttp(server.url, { ...call, body: bytes, headers: { ...HEADERS, ...call.headers } });
    const json = reply.headers['content-type']?.includes('json') ? JSON.parse(reply.body) : {};
    const { error } = reply.status >= 400 || json?.jsonrpc ? json : { error: undefined };
    // The OmniRoute dialect reports a task that ran and failed as an error.
    const refused = (reply.status >= 400 || error) && !error?.data?.metadata;
    await judge(reply.body, refused ? (json.message ?? error?.message ?? error ?? '') : undefined);
  }

  const samples = rpcSamples({ id, cursor, hook: hook.url });
  return { ...server, provider, admin, id, cursor, samples, judge, check, operations: await operationsAt(server.url) };
}

describe('bad input is refused with a reason, starts no task and causes no internal error', () => {
  it('in JSON-RPC and MCP bodies', async () => {
    const { samples, check, app } = await start();
    const skillCalls = app
      .get(SkillRegistry)
      .all()
      .flatMap(({ id, optionNames }: any) =>
        optionNames.map((name) =>
          oddText.map((value) => ({
            path: '/mcp',
            body: envelope('tools/call', { name: id, arguments: { message: 'Hi', [name]: value } }),
          })),
        ),
      );
    const bodies = Object.entries(samples).flatMap(([path, calls]) =>
      calls.map(([method, params]) =>
        fc
          .oneof(
            { weight: 6, arbitrary: mutated(params).map((changed) => envelope(method, changed)) },
            mutated(envelope(method, {})),
            mutatedBytes(
              Buffer.from(
                JSON.stringify(envelope(method, params), (key, value) =>
                  /push/i.test(key) || key === 'url' ? undefined : value,
                ),
              ),
            ),
          )
          .map((body) => ({ path, body })),
      ),
    );
    const calls = fc.oneof({ weight: 6, arbitrary: anyOf(bodies) }, anyOf<any>(skillCalls));
    await fuzz(calls, 250, (call) => check({ method: 'POST', ...call }));
  });

  it('in the paths, queries and bodies of every documented route', async () => {
    const { url, operations, samples, provider, id, cursor, admin, check } = await start();
    const { ticket } = (await rest(url)('POST /api/a2a', envelope('ticket.create', {}))).body.result;
    const known = {
      task: id,
      id,
      taskId: id,
      config: 'hook',
      skill: 'smart-routing',
      pageToken: cursor,
      ticket,
      method: 'task.create',
      from: '2020-01-01',
      to: '2099-01-01',
    };
    const params = Object.fromEntries(samples['/a2a']!);
    const entries = { keys: KEY_TERMS, providers: providerAt(provider.baseUrl), combos: COMBO };
    for (const [kind, entry] of Object.entries(entries))
      expect((await rest(url)(`POST /api/admin/${kind}`, { id: 'edited', ...entry })).status).toBe(201);

    const calls = operations.flatMap(({ method, path, parameters, examples }) => {
      const entry = entries[/^\/api\/admin\/(\w+)(\/\{id\})?$/.exec(path)?.[1] ?? ''];
      const valueOf = ({ name, example, schema }) =>
        String(
          (entry && name === 'id' ? 'edited' : known[name]) ?? example ?? schema.examples?.[0] ?? schema.enum?.[0] ?? 1,
        );
      const valuesIn = (wanted) =>
        Object.fromEntries(parameters.filter(wanted).map((found) => [found.name, valueOf(found)]));
      const [ids, required] = [
        valuesIn((found) => found.in === 'path'),
        valuesIn((found) => found.in === 'query' && found.required),
      ];
      const to = (given = ids, query = required) =>
        `${path.replace(/\{(\w+)\}/g, (_all, name) => escaped(given[name]))}?${queryOf(query)}`;
      let bodies = examples;
      if (entry && examples.length > 0) bodies = [method === 'POST' ? { id: 'fresh', ...entry } : entry];
      else if (/rest\/message:/.test(path)) bodies = [params.SendMessage];
      else if (method === 'POST' && path.endsWith('Configs'))
        bodies = [
          path.includes('/v1/')
            ? { config: { pushNotificationConfig: params['tasks/pushNotificationConfig/set'].pushNotificationConfig } }
            : params.CreateTaskPushNotificationConfig,
        ];
      const inQuery = Object.entries(valuesIn((found) => found.in === 'query'));
      const changes = [
        ...bodies.map((body) => mutated(body).map((changed) => ({ path: to(), body: changed }))),
        ...inQuery.map(([name, value]) =>
          mutatedText(value).map((text) => ({ path: to(ids, { ...required, [name]: text }) })),
        ),
        ...(path.includes('{') && method !== 'DELETE'
          ? [oneMutated(ids).map((given) => ({ path: to(given), body: bodies[0] }))]
          : []),
      ];
      const weighted = entry && bodies.length > 0 ? [...changes, ...Array<any>(5).fill(changes[0])] : changes;
      return weighted.map((change) => change.map((call) => ({ method, ...call })));
    });
    await fuzz(anyOf<any>(calls), 300, async (call) => {
      await check(call);
      if (call.path.includes('settings')) await rest(url)('PATCH /api/admin/settings', { a2aEnabled: true });
    });
    expect((await admin.send('Hi', { model: 'a/m' })).status.state).toBe('TASK_STATE_COMPLETED');
  });

  it('in headers and the options of an EventSource', async () => {
    const { id, samples, check } = await start();
    const headers = {
      ...HEADERS,
      'content-type': 'application/json; charset=utf-8',
      'content-encoding': 'identity',
      host: 'localhost:8080',
      'x-forwarded-host': 'localhost',
      'a2a-version': '1.0',
      'a2a-extensions': 'urn:a, urn:b',
      'last-event-id': '2.3',
      'x-request-id': 'request-1',
      traceparent: '00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01',
      tracestate: 'a=1',
      'mcp-protocol-version': '2025-06-18',
      'mcp-session-id': 'session',
      'if-none-match': '"a"',
    };
    const query = {
      method: 'task.create',
      message: 'Hi',
      model: 'a/m',
      budget: '1',
      max_tokens: '5',
      temperature: '1',
    };
    const targets: HttpCall[] = [
      { method: 'POST', path: '/a2a', body: envelope(...samples['/a2a']![0]!) },
      { method: 'POST', path: '/a2a', body: envelope('SubscribeToTask', { id }) },
      { method: 'POST', path: '/a2a', body: envelope('GetExtendedAgentCard', {}) },
      { method: 'POST', path: '/mcp', body: envelope(...samples['/mcp']![2]!) },
      { method: 'GET', path: `/api/a2a?${queryOf(query)}` },
      ...['/.well-known/agent-card.json', '/.well-known/agent.json', '/api/a2a/tasks/feed', '/docs'].map((path) => ({
        method: 'GET',
        path,
      })),
    ];
    const header = anyOf(
      [...Object.entries(headers), ['last-event-id', `${id}:2.3`]].map(([name, value]) =>
        mutatedText(value!).map((text) => ({ [name!]: inHeader(text) })),
      ),
    );
    const calls = fc.oneof(
      {
        weight: 5,
        arbitrary: fc.tuple(fc.constantFrom(...targets), header).map(([call, headers]) => ({ ...call, headers })),
      },
      oneMutated(query).map((fields) => ({ method: 'GET', path: `/api/a2a?${queryOf(fields)}` })),
    );
    await fuzz(calls, 150, check);
  });

  it('in gRPC messages', async () => {
    const { grpcPort, samples, judge, id } = await start();
    const call = grpcCaller(grpcPort);
    const params = Object.fromEntries(samples['/a2a']!);
    // Bytes are overwritten anywhere, so these hold no address.
    const send = sdk.SendMessageRequest.fromJSON({ ...params.SendMessage, configuration: { historyLength: 1 } });
    const encode = (name: string, request) =>
      methodsV1.find(({ definition }) => definition.path.endsWith(name))!.definition.requestSerialize(request);
    const named = (name: string) => Buffer.from([0x0a, name.length, ...Buffer.from(name)]);
    const content = [
      { part: { $case: 'text', value: 'Hi' } },
      { part: { $case: 'data', value: { data: { a: [1] } } } },
    ];
    const request = { messageId: 'a', contextId: 'b', taskId: '', role: 1, content, extensions: [] };
    const sendV03 = methodsV03.find(({ definition }) => definition.path.endsWith('/SendMessage'))!.definition;
    const messages = {
      v1: [
        encode('/SendMessage', send),
        encode('/GetTask', sdk.GetTaskRequest.fromJSON(params.GetTask)),
        encode('/ListTasks', sdk.ListTasksRequest.fromJSON(params.ListTasks)),
      ],
      v03: [
        sendV03.requestSerialize({ request, metadata: params.SendMessage.metadata }),
        named(`tasks/${id}`),
        named(`tasks/${id}/pushNotificationConfigs/hook`),
      ],
    };
    const callsOf = (methods: typeof methodsV1, [sent, ...others]: Buffer[]) =>
      methods.flatMap(({ definition: { path } }) =>
        (path.includes('/Send') ? [sent!, sent!, sent!] : others).map((bytes) =>
          fc.tuple(fc.constant(path), mutatedBytes(bytes)),
        ),
      );
    await fuzz(
      anyOf([...callsOf(methodsV1, messages.v1), ...callsOf(methodsV03, messages.v03)]),
      150,
      async ([path, bytes]) => {
        const { code, details } = await call(path, bytes, HEADERS);
        expect([status[code], details]).not.toEqual([expect.stringMatching(/INTERNAL|UNKNOWN/), details]);
        await judge(details, code === status.OK ? undefined : details);
      },
    );
  });
});
