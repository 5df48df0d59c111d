import { randomUUID } from 'node:crypto';
import { describe, expect, it } from '@jest/globals';
import * as sdk from '@a2a-js/sdk';
import { status as grpc } from '@grpc/grpc-js';
import { omniRoute } from '../../src/rpc/dialects/omniroute/dialect.js';
import { taskApi } from '../../src/rpc/dialects/task-api/dialect.js';
import { v03 } from '../../src/rpc/dialects/v03/dialect.js';
import { v1 } from '../../src/rpc/dialects/v1/dialect.js';
import { methodsV03 } from '../../src/rpc/grpc/service-v03.js';
import { methodsV1 } from '../../src/rpc/grpc/service-v1.js';
import { adminOf, rest } from '../admin/helpers.js';
import { sayOmniRoute, sayV03 } from '../rpc/requests.js';
import { Agent, say } from '../support/agent.js';
import { callHttp, grpcCaller, type HttpCall, operationsAt } from '../support/doors.js';
import { listen } from '../support/loopback.js';
import { ADMIN_KEY, KEY, OTHER_KEY, startWithProvider } from '../support/signalbox.js';
import { startIssuer } from './issuer.js';

/** What a route needs. `send` starts a task, `task` names the owner's, and `any task` lets an admin reach it too. */
type Need = 'nothing' | 'key' | 'send' | 'ticket' | 'task' | 'any task' | 'admin';
type Outcome = 'in' | '401' | '403' | 'missing';

const NEEDS: Need[] = ['nothing', 'key', 'send', 'ticket', 'task', 'any task', 'admin'];

// prettier-ignore
const TABLE: Record<string, Outcome[]> = {
  //                  nothing key    send   ticket task       any task   admin
  'no key':          ['in',  '401', '401', '401', '401',     '401',     '401'],
  'a wrong key':     ['in',  '401', '401', '401', '401',     '401',     '401'],
  'a revoked key':   ['in',  '401', '401', '401', '401',     '401',     '401'],
  'an expired key':  ['in',  '401', '401', '401', '401',     '401',     '401'],
  'an expired JWT':  ['in',  '401', '401', '401', '401',     '401',     '401'],
  'a ticket':        ['in',  '401', '401', 'in',  '401',     '401',     '401'],
  'the owner':       ['in',  'in',  'in',  'in',  'in',      'in',      '403'],
  'another agent':   ['in',  'in',  'in',  'in',  'missing', 'missing', '403'],
  'a narrowed key':  ['in',  'in',  '403', '403', 'missing', 'missing', '403'],
  'a JWT':           ['in',  'in',  'in',  'in',  'missing', 'missing', '403'],
  'an admin':        ['in',  'in',  'in',  'in',  'missing', 'in',      'in'],
  'keyless local':   ['in',  'in',  'in',  'in',  'in',      'in',      'in'],
  'keyless foreign': ['403', '403', '403', '403', '403',     '403',     '403'],
};

/** The first that matches the name of a route. Any other needs a key. */
const RULES: [RegExp, Need][] = [
  [/ \/(api\/admin\/|metrics$)|task\.update/, 'admin'],
  [/^GET .*\/\.well-known\/|^GET \/(catalog|docs|console|health|openapi\.json|api\/a2a\/status)\b/, 'nothing'],
  [/^GET \/api\/a2a$/, 'ticket'],
  [/message[/:]s|Send\w*Message|task\.create|tools\/call|^POST \/api\/a2a\/tasks$/, 'send'],
  [/\/api\/a2a\/tasks\/\{|task\.(get|cancel)/, 'any task'],
  [/\{task\}|tasks\/(get|cancel|resubscribe|push)|(Get|Cancel|SubscribeTo)Task|TaskPush|TaskSubscription/, 'task'],
];

const needOf = (name: string) => RULES.find(([pattern]) => pattern.test(name))?.[1] ?? 'key';

const PRIVATE = 'for the owner alone';
const NOT_FOUND = /task\b[^"]* not found/i;
const GRPC_AS_HTTP = { [grpc.UNAUTHENTICATED]: 401, [grpc.PERMISSION_DENIED]: 403 };

interface Credentials {
  headers: Record<string, string>;
  ticket?: string;
}

type Route = [name: string, call: (credentials: Credentials) => Promise<{ status?: number; body: string }>];

/** Each route of the OpenAPI document, each method of each dialect, and each of gRPC. `id` is the owner's task. */
async function routesOf({ url, grpcPort }: { url: string; grpcPort?: number }, id: string, hook: string) {
  const overHttp = (name: string, { path, ...call }: HttpCall): Route => [
    name,
    ({ headers, ticket }) =>
      callHttp(url, {
        ...call,
        path: ticket ? `${path}${path.includes('?') ? '&' : '?'}ticket=${ticket}` : path,
        headers: { accept: 'application/json, text/event-stream', ...headers },
      }),
  ];
  const overRpc = (path: string, methods: Iterable<string>, paramsOf: (method: string) => object) =>
    [...methods].map((method) =>
      overHttp(`${path} ${method}`, {
        method: 'POST',
        path,
        body: { jsonrpc: '2.0', id: 1, method, params: paramsOf(method) },
      }),
    );
  const pushNotificationConfig = { url: hook };
  const paramsV1 = (method: string) => ({
    ...say('Hi'),
    id: method.includes('Push') ? 'hook' : id,
    taskId: id,
    url: hook,
  });
  const paramsV03 = (method: string) => ({
    ...sayV03('Hi'),
    id,
    pushNotificationConfigId: 'hook',
    ...(method.endsWith('/set') && { taskId: id, pushNotificationConfig }),
  });
  const paramsOmniRoute = (method: string) =>
    /message|create/.test(method) ? sayOmniRoute('Hi') : { taskId: id, state: 'completed' };
  const rpcPaths = ['/a2a', '/skills/smart-routing/a2a'];

  const documented = (await operationsAt(url))
    .filter(({ method, path }) => method !== 'POST' || !/\/(a2a|mcp)$/.test(path))
    .map(({ method, path, parameters, examples }) => {
      const known = { task: id, config: 'hook', skill: 'smart-routing', ...(path.startsWith('/api/') && { id }) };
      const filled = path.replace(
        /\{(\w+)\}/g,
        (_all, name) => known[name] ?? parameters.find((found) => found.name === name).example,
      );
      const query = filled === '/api/a2a' ? '?method=task.create&message=Hi' : '';
      const push = { url: hook, config: { pushNotificationConfig } };
      // With no body, an admin gets past the guard and changes nothing.
      const body = path.startsWith('/api/admin/') || method !== 'POST' ? undefined : (examples[0] ?? push);
      return overHttp(`${method} ${path}`, { method, path: filled + query, body });
    });

  const callGrpc = grpcCaller(grpcPort);
  const overGrpc = (methods: typeof methodsV1, requestOf: (path: string) => object) =>
    methods.map(({ definition: { path, requestSerialize } }): Route => [
      `gRPC ${path}`,
      async ({ headers }) => {
        const { code, details } = await callGrpc(path, requestSerialize(requestOf(path)), headers);
        return { status: GRPC_AS_HTTP[code], body: details };
      },
    ]);
  const requestV1 = (path: string) => ({
    ...sdk.TaskPushNotificationConfig.fromJSON(paramsV1(path)),
    ...sdk.ListTasksRequest.fromJSON({}),
    ...sdk.SendMessageRequest.fromJSON(say('Hi')),
    ...(path.endsWith('Configs') && { pageSize: 0 }),
  });
  const requestV03 = (path: string) => {
    const name = /(Get|Delete)TaskPush/.test(path) ? `tasks/${id}/pushNotificationConfigs/hook` : `tasks/${id}`;
    const content = [{ part: { $case: 'text', value: 'Hi' } }];
    const request = { messageId: randomUUID(), contextId: '', taskId: '', role: 1, content, extensions: [] };
    const config = { name: '', pushNotificationConfig: { id: '', url: hook, token: '' } };
    return { name, parent: name, request, config, configId: 'hook', historyLength: 0, pageSize: 0, pageToken: '' };
  };

  return [
    ...documented,
    ...rpcPaths.flatMap((path) => [
      ...overRpc(path, v1.methods.keys(), paramsV1),
      ...overRpc(path, v03.methods.keys(), paramsV03),
      ...overRpc(path, omniRoute.methods.keys(), paramsOmniRoute),
    ]),
    ...overRpc('/api/a2a', taskApi.methods.keys(), paramsOmniRoute),
    ...overRpc('/mcp', ['ping', 'tools/list', 'tools/call'], () => ({
      name: 'smart-routing',
      arguments: { message: 'Hi' },
    })),
    ...overGrpc(methodsV1, requestV1),
    ...overGrpc(methodsV03, requestV03),
  ];
}

async function start({ settings = {}, env = {} }) {
  const hook = await listen((_request, response) => response.end());
  const server = await startWithProvider(undefined, {
    settings: { ...settings, push: { allow: [hook.host] } },
    env: { ...env, GRPC_PORT: '0' },
  });
  const { id } = await server.agent.send(PRIVATE);
  const routes = await routesOf(server, id, hook.url);
  expect(new Set(routes.map(([name]) => needOf(name)))).toEqual(new Set(NEEDS));

  /** The cells of a caller's row that do not hold. */
  async function faultsOf(caller: string, credentials: Credentials) {
    const faults: string[] = [];
    const seesAll = /owner|admin|local/.test(caller);
    for (const [name, call] of routes) {
      const { status, body } = await call(credentials);
      const need = needOf(name);
      let outcome = status === 401 || status === 403 ? String(status) : 'in';
      if (need.endsWith('task') && NOT_FOUND.test(body)) outcome = 'missing';
      if (outcome !== TABLE[caller]![NEEDS.indexOf(need)] || (!seesAll && body.includes(PRIVATE)))
        faults.push(`${caller}, ${name}: ${outcome} ${body.slice(0, 200)}`);
    }
    return faults;
  }
  return { ...server, faultsOf };
}

const bearer = (secret: string) => ({ headers: { authorization: `Bearer ${secret}` } });

describe('every route and method', () => {
  it('treats each caller of a server with keys as the table says', async () => {
    const issuer = await startIssuer();
    const keys = [
      { id: 'other', secret: OTHER_KEY },
      { id: 'expired', secret: 'expired-key', role: 'admin', expiresAt: '2020-01-01T00:00:00Z' },
      { id: 'narrow', secret: 'narrow-key', skills: ['health-report'] },
    ];
    const { url, faultsOf } = await start({ settings: { keys, ...issuer.settings() } });
    const { secret: revoked } = await adminOf(url)('POST', 'keys', { id: 'revoked', role: 'admin' });
    expect((await new Agent(url, revoked).call('ListTasks')).status).toBe(200);
    await adminOf(url)('DELETE', 'keys/revoked');
    const { ticket } = (await rest(url)('POST /api/a2a', { jsonrpc: '2.0', id: 1, method: 'ticket.create' })).body
      .result;
    const callers: Record<string, Credentials> = {
      'a ticket': { ...bearer(ticket), ticket },
      'no key': { headers: {} },
      'a wrong key': bearer(`${ADMIN_KEY}x`),
      'a revoked key': bearer(revoked),
      'an expired key': bearer('expired-key'),
      'an expired JWT': bearer(await issuer.token({ exp: 1 })),
      'another agent': bearer(OTHER_KEY),
      'a narrowed key': bearer('narrow-key'),
      'a JWT': bearer(await issuer.token({ sub: 'agent' })),
      'an admin': bearer(ADMIN_KEY),
      'the owner': bearer(KEY),
    };
    const faults = await Promise.all(Object.entries(callers).map((caller) => faultsOf(...caller)));
    expect(faults.flat()).toEqual([]);
  });

  it('answers only local requests on a server without keys', async () => {
    const { faultsOf } = await start({
      settings: { keys: [] },
      env: { SIGNALBOX_API_KEY: '', SIGNALBOX_ADMIN_KEY: '' },
    });
    expect(await faultsOf('keyless local', { headers: {} })).toEqual([]);
    expect(await faultsOf('keyless foreign', { headers: { origin: 'https://site.example' } })).toEqual([]);
  });
});
