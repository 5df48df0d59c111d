import { fileURLToPath } from 'node:url';
import type { Script } from '../../src/testing/index.js';
import { adminOf } from '../admin/helpers.js';
import { providerSettings, type Setup, startProvider, startSignalbox, temporaryFolder } from '../support/signalbox.js';
import { databaseIn, query } from '../support/sql.js';
import { gate } from '../support/waiting.js';

export const STEPS = fileURLToPath(new URL('../tasks/fixtures/steps.js', import.meta.url));

export async function startNode(setup: Setup) {
  const node = await startSignalbox(setup);
  return { ...node, admin: adminOf(node.url) };
}

/** A folder that stands for an empty database, which several nodes can open at once. */
export async function sharedFolder() {
  const folder = temporaryFolder();
  await databaseIn(folder);
  return folder;
}

/** Two nodes that start together, on one simulated provider. */
export async function startPair(script?: Script, { settings, ...setup }: Setup = {}, more = {}) {
  const [folder, provider] = [await sharedFolder(), await startProvider(script)];
  const shared = { ...setup, folder, settings: { providers: [providerSettings('a', provider, more)], ...settings } };
  const [a, b] = await Promise.all([startNode(shared), startNode(shared)]);
  return { a, b, provider, folder, shared };
}

/** A provider's script that says `first `, and the rest once the test lets it. */
export function heldAnswer() {
  const rest = gate();
  async function* chunks() {
    yield 'first ';
    await rest.opened;
    yield* ['second ', 'third'];
  }
  return { script: () => ({ chunks: chunks() }), finish: rest.open };
}

export async function storedStates(folder: string, id: string) {
  const sql =
    "SELECT body FROM task_events JOIN tasks ON serial = task WHERE id = ? AND type = 'status' ORDER BY number";
  return (await query(folder, sql, id)).map(({ body }) => JSON.parse(body).state);
}
