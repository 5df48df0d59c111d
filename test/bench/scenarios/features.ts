import { randomUUID } from 'node:crypto';
import { answerOf, API_KEY, type Ask } from '../doors/door.js';
import { call, events, jsonRpcV1, rpcV1, said, wrapped } from '../doors/http.js';
import { type Act, asking, closedLoop, prompts } from '../load.js';
import { startIssuer, startReceiver } from '../neighbours.js';
import { oneProviderWith, providers } from './configs.js';
import { BOTH_DATABASES, type Scenario, THROUGHPUT } from './scenario.js';

const CALLERS = 128;
const ANSWER = { chunks: 50 };
const BUDGETED_KEY = 'benchmark-budgeted-key-for-loopback-only';
const REPORTS = ['quota-management', 'provider-discovery', 'cost-analysis', 'health-report', 'list-capabilities'];

const [issuer, receiver] = await Promise.all([startIssuer(), startReceiver()]);

const byWebhook: Ask = (caller, question) =>
  answerOf(
    receiver.notifications(question.messageId, (url) => {
      const configuration = { returnImmediately: true, taskPushNotificationConfig: { url } };
      return call(caller, rpcV1('SendMessage', { ...said(question), configuration }));
    }),
  );

/** With `Last-Event-ID`, it resumes just after the task's first event, whether or not the task has ended. */
function bySubscribing(headers?: Record<string, string>): Ask {
  return async (caller, question) => {
    const params = { ...said(question), configuration: { returnImmediately: true } };
    const { id } = (await call(caller, rpcV1('SendMessage', params))).task;
    return answerOf(events(caller, rpcV1('SubscribeToTask', { id }, headers), wrapped));
  };
}

export function askingFor(skill: string): Act {
  return async (caller) => {
    const report = await jsonRpcV1.send(caller, { messageId: randomUUID(), text: 'Report', metadata: { skill } });
    if (report === '') throw new Error(`${skill} gave no report`);
  };
}

const sends = prompts(jsonRpcV1.send, CALLERS, ANSWER);
const opening = asking(jsonRpcV1.send, { chunks: 1 });

export const FEATURES: Scenario[] = [
  {
    id: 'features',
    title: `Each feature and skill, ${CALLERS} callers`,
    columns: THROUGHPUT,
    contenders: BOTH_DATABASES,
    turnShare: 0.5,
    setups: [
      {
        config: oneProviderWith({
          keys: [
            { id: 'caller', secret: API_KEY },
            { id: 'budgeted', secret: BUDGETED_KEY, budget: { usd: 1e5 } },
          ],
          issuers: [issuer.settings],
          push: { allow: [receiver.host] },
        }),
      },
    ],
    works: [
      { name: 'plain send', turn: sends },
      {
        name: 'task budget',
        turn: closedLoop({ callers: CALLERS, act: asking(jsonRpcV1.send, ANSWER, { metadata: { budget: 0.01 } }) }),
      },
      { name: 'key budget', turn: prompts(jsonRpcV1.send, CALLERS, ANSWER, { keyOf: () => BUDGETED_KEY }) },
      { name: 'JWT', turn: prompts(jsonRpcV1.send, CALLERS, ANSWER, { keyOf: (n) => issuer.tokenFor(`team-${n}`) }) },
      { name: 'webhook', turn: prompts(byWebhook, CALLERS, ANSWER) },
      { name: 'resume', turn: prompts(bySubscribing({ 'last-event-id': '1' }), CALLERS, ANSWER) },
      {
        name: 'subscribe, 5 chunks in 1 s',
        turn: prompts(bySubscribing(), CALLERS, { chunks: 5, chunkDelayMs: 200 }, { opening }),
      },
      ...REPORTS.map((name) => ({ name, turn: closedLoop({ callers: CALLERS, act: askingFor(name) }) })),
    ],
    targets: [],
  },
  {
    id: 'provider-kinds',
    title: `Each kind of provider, ${CALLERS} callers`,
    columns: THROUGHPUT,
    contenders: ['signalbox'],
    turnShare: 0.5,
    setups: ['openai', 'anthropic', 'gemini'].map((name) => ({ name, config: (url) => providers(url, [['m']], name) })),
    works: [
      { name: 'send', turn: sends },
      { name: 'stream', turn: prompts(jsonRpcV1.stream, CALLERS, ANSWER) },
    ],
    targets: [],
  },
];
