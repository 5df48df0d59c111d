import { randomUUID } from 'node:crypto';
import { dayOf } from '../common/calendar.js';
import type { JsonObject } from '../common/json.js';
import { fromUsd } from '../common/money.js';
import type { Database } from '../database/database.js';
import { defineWrite } from '../database/write.js';

/** Daily budgets, and what each is made out to have spent of it today. */
const CALLERS = {
  'simulated-research': { usd: 50, spent: 44.2 },
  'simulated-support': { usd: 100, spent: 39 },
  'simulated-batch': { usd: 250, spent: 16 },
};
/** The made-up models: each one's share of the spend, and its calls to a dollar. */
const MODELS = {
  large: { share: 0.58, calls: 140 },
  medium: { share: 0.29, calls: 480 },
  small: { share: 0.13, calls: 3200 },
};
const DAYS = 30;

type CallerId = keyof typeof CALLERS;

const SENDS: [caller: CallerId, prompt: string, options: JsonObject][] = [
  ['simulated-support', 'Draft a reply about a late delivery', { combo: 'failover' }],
  [
    'simulated-research',
    'Compare three signalling systems at length',
    { model: 'simulated-steady/large', max_tokens: 400 },
  ],
  ['simulated-batch', 'Classify this ticket', { model: 'auto' }],
  ['simulated-support', 'Summarise this call', { combo: 'best-effort' }],
  ['simulated-batch', 'Tag these products', { combo: 'fast-coding' }],
  ['simulated-batch', 'Translate this notice', { model: 'simulated-down/medium' }],
  ['simulated-research', 'Explain block signalling', { model: 'auto' }],
  ['simulated-batch', 'Describe the timetable at length', { combo: 'fast-coding' }],
  ['simulated-support', 'Suggest a refund policy', { combo: 'best-effort' }],
  ['simulated-batch', 'Extract the dates', { model: 'auto' }],
  ['simulated-support', 'Answer a question about fares', { combo: 'failover' }],
];

const addSpend = defineWrite(
  'add_simulated_spend',
  { day: 'integer', owner: 'text', model: 'text', cost: 'integer', requests: 'integer' },
  {
    sql: `INSERT INTO spend_totals (day, owner, provider, model, input_tokens, output_tokens, cost, requests,
        estimated_requests, unpriced_requests)
      VALUES (:day, :owner, 'simulated-history', :model, :requests * 900, :requests * 300, :cost, :requests, 0, 0)`,
  },
);

/** A month of spend under a provider whose name says that it never happened. */
export async function makeUpSpend(database: Database): Promise<void> {
  const today = dayOf(Date.now());
  const spend = (day: number, owner: string, usd: number) =>
    Object.entries(MODELS).map(([model, { share, calls }]) =>
      addSpend({ day, owner, model, cost: Number(fromUsd(usd * share)), requests: Math.round(usd * share * calls) }),
    );
  const shareOfToday = (ago: number) => (ago === 0 ? 1 : 0.65 - ago / 100 + Math.random() * 0.35);
  await database.commit(
    Object.entries(CALLERS).flatMap(([id, { spent }]) =>
      Array.from({ length: DAYS }, (_, ago) => spend(today - ago, `key:${id}`, spent * shareOfToday(ago))).flat(),
    ),
  );
}

/** Issues keys with budgets, and sends labelled tasks under them until the signal. */
export async function startTraffic(url: string, adminKey: string, signal: AbortSignal): Promise<void> {
  const post = async (path: string, key: string, body: object) => {
    const headers = { Authorization: `Bearer ${key}`, 'Content-Type': 'application/json' };
    return (await fetch(url + path, { method: 'POST', headers, body: JSON.stringify(body) })).json();
  };
  const secrets = new Map<string, string>();
  for (const [id, { usd }] of Object.entries(CALLERS)) {
    const { secret } = (await post('/api/admin/keys', adminKey, { id, budget: { usd, per: 'day' } })) as {
      secret: string;
    };
    secrets.set(id, secret);
  }
  const send = (caller: CallerId, prompt: string, metadata: JsonObject) => {
    const message = { messageId: randomUUID(), role: 'ROLE_USER', parts: [{ text: `[simulated] ${prompt}` }] };
    const params = { message, metadata, configuration: { returnImmediately: true } };
    // Refusals are part of the show: whoever is watching may revoke a key or switch A2A off.
    post('/a2a', secrets.get(caller) ?? '', { jsonrpc: '2.0', id: 1, method: 'SendMessage', params }).catch(
      () => undefined,
    );
  };
  send('simulated-support', 'Plan a trip by train', { skill: 'simulated-trip' });
  for (const each of SENDS) send(...each);
  const timer = setInterval(() => {
    for (const each of SENDS) if (Math.random() < 0.04) send(...each);
  }, 250);
  signal.addEventListener('abort', () => clearInterval(timer));
}
