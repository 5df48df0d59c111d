/** Valid input that uses most fields, for the fuzzers to start from. */

const options = { model: 'a/m', budget: 1, max_tokens: 50, temperature: 0.5, role: 'coding' };
const image = { mediaType: 'image/png', filename: 'a.png' };
const contextId = 'context';

export interface Known {
  /** A task that has finished. */
  id: string;
  cursor: string;
  /** A webhook on loopback. */
  hook: string;
}

/** The params of each JSON-RPC method, by path. The fuzzer makes each `messageId` of `fresh` unique. */
export function rpcSamples({ id, cursor, hook }: Known) {
  const about = { messageId: 'fresh', contextId, referenceTaskIds: [id], extensions: ['urn:a'], metadata: { a: 1 } };
  const push = { id: 'hook', url: hook, token: 'token' };
  const pushV1 = { ...push, authentication: { scheme: 'Bearer', credentials: 'secret' } };
  const pushV03 = { ...push, authentication: { schemes: ['Bearer'], credentials: 'secret' } };
  const configuration = { acceptedOutputModes: ['text/plain'], historyLength: 1 };
  const v1 = {
    message: { ...about, role: 'ROLE_USER', parts: [{ text: 'Hi' }, { data: { a: [1] } }, { raw: 'aGk=', ...image }] },
    configuration: { ...configuration, returnImmediately: false, taskPushNotificationConfig: pushV1 },
    metadata: options,
  };
  const file = { bytes: 'aGk=', mimeType: 'image/png', name: 'a.png' };
  const parts = [
    { kind: 'text', text: 'Hi' },
    { kind: 'data', data: { a: 1 } },
    { kind: 'file', file },
  ];
  const v03 = {
    message: { ...about, kind: 'message', role: 'user', parts },
    configuration: { ...configuration, blocking: true, pushNotificationConfig: pushV03 },
    metadata: options,
  };
  const omniRoute = { skill: 'smart-routing', messages: [{ role: 'user', content: 'Hi' }], metadata: options };
  const list = { contextId, pageSize: 1, pageToken: cursor, historyLength: 1, includeArtifacts: true };
  const artifacts = [{ type: 'json', content: '{"a":1}' }];
  return {
    '/a2a': [
      ['SendMessage', v1],
      ['SendStreamingMessage', v1],
      ['GetTask', { id, historyLength: 1 }],
      ['ListTasks', { ...list, status: 'TASK_STATE_COMPLETED', statusTimestampAfter: '2020-01-01T00:00:00Z' }],
      ['CancelTask', { id }],
      ['SubscribeToTask', { id }],
      ['CreateTaskPushNotificationConfig', { taskId: id, ...pushV1 }],
      ['GetTaskPushNotificationConfig', { taskId: id, id: 'hook' }],
      ['ListTaskPushNotificationConfigs', { taskId: id, pageSize: 1, pageToken: '' }],
      ['DeleteTaskPushNotificationConfig', { taskId: id, id: 'hook' }],
      ['message/send', v03],
      ['message/stream', v03],
      ['tasks/get', { id, historyLength: 1 }],
      ['tasks/list', { ...list, status: 'completed' }],
      ['tasks/resubscribe', { id }],
      ['tasks/pushNotificationConfig/set', { taskId: id, pushNotificationConfig: pushV03 }],
      ['tasks/pushNotificationConfig/get', { id, pushNotificationConfigId: 'hook' }],
      ['message/send', omniRoute],
      ['message/stream', { message: { role: 'user', content: 'Hi' }, metadata: options }],
      ['tasks/get', { taskId: id }],
    ],
    '/api/a2a': [
      ['task.create', omniRoute],
      ['task.get', { taskId: id }],
      ['task.list', { state: 'completed', skill: 'smart-routing', limit: 2, offset: 1 }],
      ['task.update', { taskId: id, state: 'completed', message: 'Done', artifacts }],
    ],
    '/mcp': [
      ['initialize', { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'a', version: '1' } }],
      ['tools/list', { cursor: 'a' }],
      ['tools/call', { name: 'smart-routing', arguments: { message: 'Hi', ...options }, _meta: { progressToken: 1 } }],
      ['notifications/cancelled', { requestId: 1, reason: 'No need' }],
    ],
  } as Record<string, [method: string, params: any][]>;
}

export const GRANTS = {
  role: 'agent',
  budget: { usd: 50.5, per: 'month' },
  rateLimit: { requestsPerMinute: 600, concurrency: 2 },
  skills: ['smart-routing'],
  models: ['a/*'],
};

export const KEY_TERMS = { ...GRANTS, expiresAt: '2099-06-30T00:00:00Z' };

export const COMBO = { strategy: 'weighted', weights: 'balanced', targets: ['a/m', { target: 'a/m2', weight: 2 }] };

export function providerAt(baseUrl: string) {
  const price = { input: 0.15, cachedInput: 0.1, output: 0.6, tiers: [{ above: 1000, input: 1, output: 2 }] };
  return {
    kind: 'openai',
    baseUrl,
    apiKeys: ['hush-provider'],
    headers: { 'x-team': 'blue' },
    freeTier: true,
    limits: { requestsPerMinute: 600_000 },
    models: [{ id: 'm', price, contextWindow: 128_000, inputs: ['text', 'image'], tags: ['coding'] }, 'm2'],
  };
}

/** Every section of the file. It is only ever parsed. */
export const SETTINGS = {
  providers: [{ id: 'a', ...providerAt('https://llm.example/v1') }],
  combos: [{ id: 'fast', ...COMBO }],
  keys: [{ id: 'team', secret: 'hush-team', ...KEY_TERMS }],
  issuers: [
    {
      id: 'corp',
      issuer: 'https://login.example',
      audience: 'box',
      requireRule: true,
      rules: [{ claim: 'groups', value: 'staff', ...GRANTS }],
    },
  ],
  agents: [
    {
      id: 'research',
      url: 'https://agent.example',
      apiKey: 'hush-agent',
      name: 'Café',
      budget: 0.5,
      maxHops: 3,
      timeout: '5m',
    },
  ],
  load: { maxRunningTasks: 10, maxStreams: 20 },
  cors: { origins: ['https://app.example'] },
  tls: { cert: '/cert.pem', key: '/key.pem' },
  skills: ['@team/skills'],
  defaultSkill: 'research',
  tasks: { ttl: '5m', deduplicate: false },
  streams: { heartbeat: '5s' },
  metrics: { open: true },
  routing: { maxAttempts: 2, budgetedMaxTokens: 100, breaker: { failures: 3, pause: '1.5s' } },
  push: { allow: ['hooks.example:8080'], timeout: '5s' },
  cluster: { lease: '20s' },
  conductor: { timeout: '10s', retry: '500ms' },
};

export const VARIABLES = {
  PORT: '8080',
  GRPC_PORT: '8081',
  HOST: 'localhost',
  PUBLIC_URL: 'https://box.example/a2a',
  DATABASE_URL: 'sqlite:data/box.sqlite',
  LOG_LEVEL: 'warn',
  SIGNALBOX_SECRET: 'hush-0123456789abcdef',
  SIGNALBOX_API_KEY: 'hush-key',
  CONDUCTOR_HUB_URL: 'https://hub.example',
  CONDUCTOR_HUB_TOKEN: 'hush-hub',
  OPENAI_API_KEY: 'hush-one,hush-two',
  OLLAMA_HOST: 'ollama.example:11434',
  HTTPS_PROXY: 'http://proxy.example:3128',
};
