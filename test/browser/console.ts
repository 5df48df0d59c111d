import { afterAll, beforeAll, expect } from '@jest/globals';
import { type Browser, chromium, type Locator, type Page } from 'playwright-core';
import { askForInput, complete, reply, Router, Skill } from '../../src/index.js';
import { oneOf, Optional, integer } from '../../src/common/validation.js';
import { adminOf } from '../admin/helpers.js';
import { Agent } from '../support/agent.js';
import {
  ADMIN_KEY,
  cleanUp,
  providerSettings,
  type Setup,
  startProvider,
  startSignalbox,
} from '../support/signalbox.js';
import { eventually, gate } from '../support/waiting.js';
import { documentedBy } from './documented.js';

// Run by `npm run test:browser` and not by `npm test`, because they need Chromium.

let browser: Browser;

beforeAll(async () => {
  browser = await chromium.launch({ executablePath: process.env.CHROMIUM_PATH ?? '/usr/bin/chromium' });
});
afterAll(() => browser.close());

/**
 * Opens a tab. The test fails if the page throws, breaks its own policy, puts the key in an address, or makes a call
 * that `/openapi.json` does not describe.
 */
export async function open(address: string) {
  const isDocumented = await documentedBy(new URL(address.replace(/console.*/, '')));
  const context = await browser.newContext({ permissions: ['clipboard-read', 'clipboard-write'] });
  context.setDefaultTimeout(15_000);
  const page = await context.newPage();
  const faults: string[] = [];
  page.on('pageerror', ({ message }) => faults.push(message));
  page.on('console', (line) => /Content.Security.Policy|Trusted/i.test(line.text()) && faults.push(line.text()));
  page.on('request', (request) => {
    const [method, url] = [request.method(), request.url()];
    if (url.includes(ADMIN_KEY)) faults.push(`The key is in ${url}`);
    if (request.resourceType() === 'fetch' && !isDocumented(method, new URL(url)))
      faults.push(`Not documented: ${method} ${url}`);
  });
  cleanUp(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  await page.goto(address);
  return page;
}

export async function signIn(page: Page, key = ADMIN_KEY) {
  await page.getByLabel('Admin key').fill(key);
  await page.keyboard.press('Enter');
}

export async function openConsole(url: string, view = '') {
  const page = await open(`${url}/console/#/${view}`);
  await signIn(page);
  await page.getByRole('navigation', { name: 'Views' }).waitFor();
  return page;
}

export const see = (within: Page | Locator, text: string | RegExp) =>
  within.getByText(text).filter({ visible: true }).first().waitFor();
export const press = (within: Page | Locator, name: string) =>
  within.getByRole('button', { name, exact: true }).click();
export const follow = (within: Page | Locator, name: string) => within.getByRole('link', { name, exact: true }).click();
export const card = (page: Page, name: string) =>
  page.locator('section', { has: page.getByRole('heading', { name, exact: true }) });
export const clipboard = (page: Page) => page.evaluate<string>('navigator.clipboard.readText()');

/** Presses Tab until the focus is on `target`. */
export async function tabTo(target: Locator) {
  await target.waitFor();
  const focused = target.and(target.page().locator(':focus-visible'));
  for (let presses = 0; (await focused.count()) === 0; presses++) {
    expect(presses).toBeLessThan(60);
    await target.page().keyboard.press('Tab');
  }
}

/** Presses a button, fills in the dialog that it opens, and assents. */
export async function ask(within: Page | Locator, name: string, fields: Record<string, string> = {}, submit = name) {
  await press(within, name);
  const dialog = ('page' in within ? within.page() : within).getByRole('dialog');
  for (const [label, value] of Object.entries(fields)) await dialog.getByLabel(label, { exact: true }).fill(value);
  await press(dialog, submit);
}

class TicketOptions {
  @Optional(oneOf(['first', 'standard'])) seat = 'standard';
  @Optional(integer(1, 9)) people = 1;
}

@Skill({ id: 'ticket', name: 'Ticket', description: 'Books one.', options: TicketOptions })
class TicketSkill {
  async run({ text, options }, task) {
    if (task.checkpoint) return reply(`Booked ${JSON.stringify(task.checkpoint)} to ${text}`);
    if (text === 'Nowhere') return reply('Stay at home');
    await task.saveCheckpoint({ ...options });
    return askForInput('Where to?');
  }
}

@Skill({ id: 'panel', name: 'Panel', description: 'Asks each model that the message names.' })
export class PanelSkill {
  constructor(private readonly router: Router) {}

  async run({ text }, task) {
    for (const model of text.split(' '))
      await this.router.complete(task, {
        messages: [{ role: 'user', parts: [{ kind: 'text', text: 'Hi' }] }],
        options: { model },
      });
    return complete();
  }
}

/** The provider `good` echoes, and holds the rest of its answer to `hold` until `release`. `bad` is down. */
export async function startRailway(setup: Setup = {}) {
  const release = gate();
  async function* held() {
    yield 'First words. ';
    await release.opened;
    yield 'Last words.';
  }
  const good = await startProvider(({ prompt }) => {
    if (prompt === 'hold') return { chunks: held() };
    return { text: `Echo: ${prompt}`, usage: { inputTokens: prompt === 'dear' ? 900_000 : 3, outputTokens: 2 } };
  });
  const bad = await startProvider(() => ({ error: { status: 503, message: 'Points failure' } }));
  const settings = {
    providers: [providerSettings('good', good, { limits: { requestsPerDay: 100 } }), providerSettings('bad', bad)],
    combos: [{ id: 'failover', targets: ['bad/m', 'good/m'] }],
    routing: { maxAttempts: 2, breaker: { failures: 2, pause: '1h' } },
  };
  const server = await startSignalbox({ settings, skills: [TicketSkill], ...setup });
  cleanUp(() => release.open());
  return { ...server, good, release: release.open, admin: adminOf(server.url) };
}

/** With a dear task after a failover, a failed one, a running one, an open breaker and a key near its budget. */
export async function startBusyRailway() {
  const server = await startRailway();
  const { secret } = await server.admin('POST', 'keys', { id: 'spender', budget: { usd: 1 } });
  const dear = await new Agent(server.url, secret).send('dear', { combo: 'failover' });
  const failed = await server.agent.send('doomed', { model: 'bad/m' });
  const running = await server.agent.start('hold', { model: 'good/m' });
  await eventually(() => expect(server.good.calls.map(({ prompt }) => prompt)).toContain('hold'));
  return { ...server, dear, failed, running };
}
