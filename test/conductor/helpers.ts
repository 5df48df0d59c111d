import { expect } from '@jest/globals';
import { rest } from '../admin/helpers.js';
import { ADMIN_KEY, KEY, type Setup, startSignalbox } from '../support/signalbox.js';
import { query } from '../support/sql.js';
import { eventually } from '../support/waiting.js';
import { LoopbackHub } from './hub.js';

export const REPO = { url: 'https://git.example/team/app.git' };
export const MANIFEST = { summary: 'Fixed it', branch: 'conductor/fix' };

export function job(more = {}, conductor = {}) {
  const messages = [{ role: 'user', content: 'Fix the test' }];
  return { messages, metadata: { conductor: { repo: REPO, ...conductor } }, ...more };
}

export function setupFor(hub: LoopbackHub, { settings, env, ...setup }: Setup = {}): Setup {
  const conductor = { retry: '20ms', ...settings?.conductor };
  return { ...setup, env: { ...hub.env, ...env }, settings: { ...settings, conductor } };
}

/** The REST calls that these tests make on a server. */
export function callsOn(url: string) {
  const read = async (id: string) => (await rest(url)(`GET /api/a2a/tasks/${id}`)).body.task;
  const skills = async () => (await rest(url)('GET /.well-known/agent-card.json')).body.skills;
  return {
    read,
    skills,
    delegate: (body: unknown = job(), key: string | null = KEY) => rest(url, key)('POST /api/a2a/tasks', body),
    list: async (key = ADMIN_KEY) => (await rest(url, key)('GET /api/a2a/tasks?skill=conductor')).body,
    cancel: (id: string, key = KEY) => rest(url, key)(`POST /api/a2a/tasks/${id}/cancel`),
    /** Resolves with the task once it matches. */
    until: (id: string, expected: Record<string, unknown>) =>
      eventually(async () => {
        const task = await read(id);
        expect(task).toMatchObject(expected);
        return task;
      }),
    fleetListed: () => eventually(async () => expect(JSON.stringify(await skills())).toContain('conductor-cli-')),
  };
}

export async function startOn(hub: LoopbackHub, setup?: Setup) {
  const server = await startSignalbox(setupFor(hub, setup));
  return { ...server, ...callsOn(server.url), close: () => server.close() };
}

export async function startWithHub(setup?: Setup) {
  const hub = await LoopbackHub.start();
  const server = await startOn(hub, setup);
  await server.fleetListed();
  return { hub, ...server };
}

/** Resolves once all that the hub has sent so far is stored. */
export function caughtUp(hub: LoopbackHub, folder: string) {
  hub.emit('runner.heartbeat', {});
  const value = JSON.stringify(hub.lastEventId);
  const sql = "SELECT value FROM settings WHERE name LIKE 'conductorCursor%'";
  return eventually(async () => expect(await query(folder, sql)).toEqual([{ value }]));
}

export function jobIdsIn({ tasks }) {
  return tasks.map(({ metadata }) => metadata.conductor?.task_id).sort();
}
