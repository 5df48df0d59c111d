import { fileURLToPath } from 'node:url';
import { expect } from '@jest/globals';
import { OTHER_KEY, startSignalbox } from '../support/signalbox.js';
import { query } from '../support/sql.js';
import { eventually } from '../support/waiting.js';
import { type AgentSetup, type AgentTurn, startAgent } from './sdk-agent.js';

export const PARENTS = fileURLToPath(new URL('fixtures/parents.js', import.meta.url));

export const forever = () => new Promise<never>(() => undefined);

/** Settings that give `other` a budget. */
export const keyWith = (usd: number) => ({ keys: [{ id: 'other', secret: OTHER_KEY, budget: { usd, per: 'month' } }] });

/** Signalbox with one agent, `remote`, as its default skill. */
export async function startWithAgent(script: (turn: AgentTurn) => unknown, setup?: AgentSetup, entry = {}, more = {}) {
  const remote = await startAgent(script, setup);
  const settings = { agents: [{ ...remote.entry, ...entry }], defaultSkill: 'remote', ...more };
  return { remote, settings, ...(await startSignalbox({ settings })) };
}

/** In USD, once no call is open any more. */
export async function chargesIn(folder: string) {
  await eventually(async () => {
    const open = await query(folder, 'SELECT task FROM spend_holds UNION ALL SELECT task FROM remote_calls');
    expect(open).toEqual([]);
  });
  const rows = await query(folder, 'SELECT cost FROM ledger ORDER BY serial');
  return rows.map(({ cost }) => (cost === null ? null : Number(cost) / 1e12));
}

export function taskIn(state: string, agent, id: string) {
  return eventually(async () => {
    const task = await agent.get(id);
    expect(task.status.state).toBe(`TASK_STATE_${state}`);
    return task;
  });
}

/** Waits until this much of an answer is on disk. */
export function stored(folder: string, text: string) {
  return eventually(async () => {
    const chunks = await query(folder, "SELECT body FROM task_events WHERE type = 'chunk'");
    expect(chunks.map(({ body }) => JSON.parse(body).part.text).join('')).toContain(text);
  });
}
