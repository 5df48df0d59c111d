import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, it } from '@jest/globals';
import axe from 'axe-core';
import { Activity } from '../../src/admin/overview/activity.js';
import { ROOT } from '../docs/pages.js';
import { execute } from '../package/guide.js';
import { Agent } from '../support/agent.js';
import {
  ADMIN_KEY,
  KEY,
  providerSettings,
  startProvider,
  startSignalbox,
  temporaryFolder,
} from '../support/signalbox.js';
import { eventually, gate } from '../support/waiting.js';
import {
  ask,
  card,
  clipboard,
  follow,
  open,
  openConsole,
  PanelSkill,
  press,
  see,
  signIn,
  startBusyRailway,
  startRailway,
  tabTo,
} from './console.js';

describe('signing in', () => {
  it('takes only an admin key, keeps the linked view, and holds the key only for the tab', async () => {
    const { url } = await startSignalbox({ env: { PUBLIC_URL: 'https://agents.example/box' } });
    const page = await open(`${url}/box/console#/keys`);
    await signIn(page, 'wrong');
    await see(page, 'the key is not valid');
    await signIn(page, KEY);
    await see(page, 'this needs an admin key');
    await signIn(page);
    await see(page, 'file:other');
    await page.reload();
    await see(page, 'file:other');
    expect(await page.evaluate('JSON.stringify([localStorage, document.cookie, location.href])')).not.toContain(
      ADMIN_KEY,
    );
    await press(page, 'Sign out');
    await page.getByLabel('Admin key').waitFor();
    expect(await page.evaluate('sessionStorage.length')).toBe(0);
  });

  it('is not needed on an empty local server, which is led to a provider, a task and a first key', async () => {
    const provider = await startProvider();
    const env = { SIGNALBOX_API_KEY: undefined, SIGNALBOX_ADMIN_KEY: undefined };
    const page = await open(`${(await startSignalbox({ settings: { keys: [] }, env })).url}/console/`);
    await follow(page, 'Add a provider');
    await ask(
      page,
      'Add provider',
      { Id: 'mine', 'Base URL': provider.baseUrl, Models: 'm', 'Input price': '1', 'Output price': '2' },
      'Add',
    );
    await card(page, 'mine').waitFor();
    await follow(page, 'Overview');
    await follow(page, 'Send a first task');
    await press(page, 'Send');
    await see(page, 'Simulated answer to: Write a hello world');

    await follow(page, 'Keys');
    await ask(page, 'Issue key', { Id: 'me' }, 'Issue');
    await press(page, 'I have saved it');
    await see(page, 'admin · key:me');
    await ask(page, 'Rotate');
    await press(page, 'I have saved it');
    await ask(page, 'Revoke');
    await see(page, 'Your access has ended');
  });
});

describe('an operator', () => {
  it('answers each of four questions within three clicks of the overview', async () => {
    const { url, dear, failed, running } = await startBusyRailway();
    const page = await openConsole(url);

    await card(page, 'Running now').getByText(running.id.slice(0, 8)).click();
    await see(page, 'First words.');

    await page.goBack();
    await card(page, 'Latest failures').getByText(failed.id.slice(0, 8)).click();
    await see(page.getByRole('alert'), 'Points failure');

    await page.goBack();
    await card(page, 'Costliest tasks').getByText(dear.id.slice(0, 8)).click();
    for (const text of ['Estimated', '$0.90', '900,000']) await see(card(page, 'Cost'), text);
    for (const text of ['bad/m', 'Unavailable · 503', 'Answered']) await see(card(page, 'Attempts'), text);
    await see(card(page, 'Routing factors'), 'good/m');

    await page.goBack();
    await see(card(page, 'Budgets').getByRole('link', { name: /spender/ }), '90%');
    await card(page, 'Provider health')
      .getByRole('link', { name: /^bad.*Down/ })
      .click();
    await see(card(page, 'bad'), 'Breaker open');
    await see(card(page, 'good'), '98 of 100 requests left');
  });

  it('is warned of a provider that fails often, though its last call worked', async () => {
    const provider = await startProvider(({ prompt }) =>
      prompt === 'fail' ? { error: { status: 503 } } : { text: 'Hi' },
    );
    const settings = { providers: [providerSettings('a', provider)], routing: { maxAttempts: 1 } };
    const { url, agent } = await startSignalbox({ settings });
    for (const prompt of ['fail', 'fail', 'fail', 'answer']) await agent.send(prompt);
    await see(card(await openConsole(url), 'Provider health'), /75% of 4 calls failed.*Unsteady/);
  });

  it('watches one task stream to its end, and cancels another only after assent', async () => {
    const { url, agent, release } = await startRailway();
    const [first, second] = [
      await agent.start('hold', { model: 'good/m' }),
      await agent.start('hold', { model: 'good/m' }),
    ];
    const page = await openConsole(url, `tasks/${first.id}`);
    await ask(page, 'Cancel task', {}, 'Go back');
    expect((await agent.get(first.id)).status.state).toMatch(/working/i);
    await ask(page, 'Cancel task');
    await see(card(page, 'Timeline'), 'Cancelled');

    await page.goto(`${url}/console/#/tasks/${second.id}`);
    await page.getByRole('heading', { name: second.id.slice(0, 8) }).waitFor();
    await see(page, 'First words.');
    release();
    await see(page, /^First words. Last words.$/);
    await see(card(page, 'Attempts'), 'Answered');

    await page.goto(`${url}/console/#/tasks/unknown`);
    await see(page, 'There is no such task');
  });

  it('finds a running task and cancels it by keyboard alone', async () => {
    const { url, running } = await startBusyRailway();
    const page = await openConsole(url);
    for (const target of [
      page.getByRole('link', { name: 'Tasks', exact: true }),
      page.getByRole('table').getByRole('link', { name: running.id.slice(0, 8) }),
      page.getByRole('button', { name: 'Cancel task' }),
      page.getByRole('dialog').getByRole('button', { name: 'Cancel task' }),
    ]) {
      await tabTo(target);
      await page.keyboard.press('Enter');
    }
    await see(card(page, 'Timeline'), 'Cancelled');
  });

  it('pages and filters a live list, which comes back after a restart and says so', async () => {
    const server = await startRailway();
    const { url, agent, folder } = server;
    const page = await openConsole(url, 'tasks');
    await see(page, 'No tasks here');
    await agent.send('doomed', { model: 'bad/m' });
    await Promise.all(Array.from({ length: 54 }, () => agent.send('hi', { model: 'good/m' })));
    await see(page, '1–50 of 55');
    await see(page.getByRole('row', { name: /good\/m/ }), '$0.0000070');
    await press(page, 'Next');
    await see(page, '51–55 of 55');
    await page.getByLabel('State').selectOption('failed');
    await see(page, '1 task, newest first');
    expect(page.url()).toMatch(/#\/tasks\?state=failed$/);
    // Forced, because the row's link lies over the cell.
    await page.getByRole('cell', { name: 'smart-routing' }).click({ force: true });
    await see(page, 'Why it failed');
    await page.goBack();

    await see(page, /^Live$/);
    await server.close();
    await see(page, 'Reconnecting');
    const again = await startRailway({ folder, env: { PORT: new URL(url).port } });
    await again.agent.send('doomed again', { model: 'bad/m' });
    await see(page, 'Reconnected at');
    await see(page, '2 tasks, newest first');
    await page.goBack();
    await eventually(async () => expect(await page.getByLabel('State').inputValue()).toBe(''));
  });

  it('sees one model for a task that one billed, and "Several" for a task that two did', async () => {
    const provider = await startProvider();
    const settings = { providers: ['a', 'b'].map((id) => providerSettings(id, provider)) };
    const { url, agent } = await startSignalbox({ settings, skills: [PanelSkill] });
    const one = await agent.send('a/m a/m', { skill: 'panel' });
    const two = await agent.send('a/m b/m', { skill: 'panel' });
    const page = await openConsole(url, 'tasks');
    await see(page.getByRole('row', { name: one.id.slice(0, 8) }), 'a/m');
    await see(page.getByRole('row', { name: two.id.slice(0, 8) }), 'Several');
  });

  it('tests, resets, disables and enables providers, and adds and removes a combo', async () => {
    const { url, admin } = await startBusyRailway();
    const page = await openConsole(url, 'providers');
    await press(card(page, 'good'), 'Test');
    await see(card(page, 'good'), /Listed \d+ model/);
    await ask(card(page, 'bad'), 'Reset');
    await see(card(page, 'bad'), 'Closed');
    await ask(card(page, 'bad'), 'Disable');
    await see(card(page, 'bad'), 'Disabled');

    await ask(page, 'Add combo', { Id: 'spare', Targets: 'nowhere/m' }, 'Add');
    await see(page.getByRole('dialog'), 'must be a configured provider/model');
    await page.getByLabel('Targets').fill('good/m\nbad/m');
    await page.getByLabel('Strategy').selectOption('round-robin');
    await press(page, 'Add');
    const row = page.getByRole('row', { name: /spare.*round-robin/ });
    await press(row, 'Test');
    await see(row, 'bad/m: provider disabled');
    await ask(row, 'Remove');
    await row.waitFor({ state: 'detached' });
    await press(card(page, 'bad'), 'Enable');
    await eventually(async () => expect((await admin('GET', 'providers/bad')).disabled).toBe(false));
  });

  it('issues, limits, rotates and revokes a key, exports its spend, and finds it all in the audit log', async () => {
    const { url, admin } = await startRailway();
    const page = await openConsole(url, 'keys');
    const secretShown = async () => {
      await press(page.getByRole('dialog', { name: 'The secret of team' }), 'Copy');
      await see(page, 'Copied');
      const secret = await clipboard(page);
      await press(page, 'I have saved it');
      await eventually(async () => expect(await page.content()).not.toContain(secret));
      return new Agent(url, secret);
    };
    const statusOf = async (agent: Agent) => (await agent.fetch('/api/a2a/tasks')).status;
    await ask(page, 'Issue key', { Id: 'team', 'Budget in USD': '2' }, 'Issue');
    const first = await secretShown();
    await first.send('hi', { model: 'good/m' });
    await ask(page, 'Limits', { 'Requests a minute': '600' }, 'Save');
    await see(page, '$0.0000070 of $2.00 a month');
    await see(page, '600 a minute');
    expect((await admin('GET', 'keys/team')).budget).toEqual({ usd: 2, per: 'month' });
    await ask(page, 'Rotate');
    const second = await secretShown();
    expect([await statusOf(first), await statusOf(second)]).toEqual([401, 200]);
    await ask(page, 'Revoke');
    await see(page, 'Revoked');
    expect(await statusOf(second)).toBe(401);

    await follow(page, 'team');
    await see(card(page, 'By model'), 'good/m');
    const [download] = await Promise.all([page.waitForEvent('download'), press(page, 'Export CSV')]);
    expect(readFileSync(await download.path(), 'utf8')).toMatch(
      /^day,key,.*\r\n[\d-]+,key:team,good,m,1,3,2,0,0,0.000007\r\n$/,
    );
    await follow(page, 'Audit log');
    for (const action of ['create', 'update', 'rotate', 'revoke']) await see(page, `key.${action}`);
  });

  it('is shown the address of gRPC when that is on', async () => {
    const { url, grpcPort } = await startSignalbox({ env: { GRPC_PORT: '0' } });
    await see(card(await openConsole(url, 'endpoints'), 'Addresses'), `127.0.0.1:${grpcPort}`);
  });

  it('switches A2A off and on, and is given snippets that run', async () => {
    const { url, agent } = await startRailway();
    const page = await openConsole(url, 'endpoints');
    await ask(page, 'Switch off');
    await see(page, 'A2A is off');
    expect((await agent.post('GetTask', { id: 'any' })).status).toBe(503);
    await press(page, 'Switch on');
    await see(page, 'A2A is on');
    expect(await card(page, 'Addresses').innerText()).not.toContain('gRPC');

    const node = [process.execPath, '--input-type=module', '-e'];
    for (const [client, [command, ...args], expected] of [
      ['curl', ['sh', '-c'], 'TASK_STATE_COMPLETED'],
      ['OmniRoute', ['sh', '-c'], 'Echo: Hello'],
      ['A2A SDK', node, 'routing_explanation'],
      ['MCP', node, 'inputSchema'],
    ] as const) {
      await follow(page, client);
      await page.locator('[aria-current=true]', { hasText: client }).waitFor();
      const snippet = await page.locator('pre').innerText();
      expect(
        await execute(command, [...args, snippet], ROOT, { PATH: process.env.PATH, SIGNALBOX_API_KEY: KEY }),
      ).toContain(expected);
    }
  });
});

describe('the playground', () => {
  it("builds a form from a skill's schema, shows its errors, and answers its question", async () => {
    const page = await openConsole((await startRailway()).url, 'playground');
    await page.getByLabel('Skill').selectOption('ticket');
    await page.getByLabel('Seat').selectOption('first');
    await page.getByLabel('Message').fill('A ticket, please');
    await page.getByLabel('People').fill('20');
    await press(page, 'Send');
    await see(page.getByRole('alert'), 'people');
    await page.getByLabel('People').fill('2');
    await press(page, 'Send');
    await see(page, 'Where to?');
    await page.getByLabel('Your answer').fill('Crewe');
    await page.keyboard.press('Enter');
    await see(page, 'Booked {"seat":"first","people":2} to Crewe');
    await page.getByLabel('Message').fill('Nowhere');
    await press(page, 'Send');
    await see(page, 'Stay at home');
  });

  it('copies a curl command that passes any text through a shell unchanged, and holds no key', async () => {
    const { url, good } = await startRailway();
    const page = await openConsole(url, 'playground');
    const text = `It's "$(touch a)" \`touch b\` '; touch c; ' $HOME \\n !!\nsecond line é`;
    await page.getByLabel('Message').fill(text);
    await page.locator('datalist option[value="good/m"]').waitFor({ state: 'attached' });
    await page.getByLabel('Model').fill('good/m');
    await press(page, 'Copy as curl');
    await see(page, 'Copied');
    const command = await clipboard(page);
    expect(command).not.toContain(ADMIN_KEY);
    const folder = temporaryFolder();
    expect(await execute('sh', ['-c', command], folder, { PATH: process.env.PATH, SIGNALBOX_API_KEY: KEY })).toContain(
      'TASK_STATE_COMPLETED',
    );
    expect([good.calls.at(-1)?.prompt, readdirSync(folder)]).toEqual([text, []]);
  });
});

describe('every view', () => {
  it('shows that it is loading, says when the server cannot be reached, and recovers', async () => {
    const { url } = await startRailway();
    const page = await openConsole(url, 'nowhere');
    await see(page, 'The console has no such view');
    for (const view of ['Overview', 'Tasks', 'Providers', 'Keys', 'Spend', 'Audit log', 'Playground', 'Endpoints']) {
      const cut = gate();
      await page.route('**/api/**', (route) => cut.opened.then(() => route.abort()));
      await follow(page.getByRole('navigation', { name: 'Views' }), view);
      await page.getByRole('heading', { name: view, level: 1 }).waitFor();
      await page.getByRole('status', { name: 'Loading' }).first().waitFor();
      cut.open();
      await see(page.getByRole('alert'), 'The server cannot be reached');
      await page.unrouteAll({ behavior: 'wait' });
    }
    await press(card(page, 'A card for each skill'), 'Try again');
    await see(card(page, 'A card for each skill'), 'Smart Routing');
  });

  it('shows markup in prompts, answers, errors and names as text', async () => {
    const markup = '<img src=x id=injected onerror=alert(1)><b id=injected>';
    const provider = await startProvider(({ prompt }) =>
      prompt === 'fail' ? { error: { status: 400, message: markup } } : { text: `Said ${markup}` },
    );
    const settings = {
      providers: [{ id: 'a', baseUrl: provider.baseUrl, models: [markup] }],
      combos: [{ id: 'all', targets: [`a/${markup}`] }],
    };
    const { url, agent } = await startSignalbox({ settings });
    const [answered, failed] = [await agent.send(markup, { combo: 'all' }), await agent.send('fail', { combo: 'all' })];
    const page = await openConsole(url);
    for (const [view, text] of [
      [`tasks/${answered.id}`, `Said ${markup}`],
      [`tasks/${failed.id}`, `400: ${markup}`],
      ['providers', `on ${markup}`],
      ['spend', `a/${markup}`],
    ] as const) {
      await page.goto(`${url}/console/#/${view}`);
      await see(page, text);
      expect(await page.locator('#injected').count()).toBe(0);
    }
  });

  it('passes axe in both themes, and fits 375 pixels', async () => {
    const { url, app, dear, failed, running, agent } = await startBusyRailway();
    const asking = await agent.send('A ticket', { skill: 'ticket' });
    app.get(Activity).endStep();
    const page = await open(`${url}/console/`);
    await page.evaluate(axe.source);
    const check = async (view: string, text: string) => {
      await see(page, text);
      await page.locator('.skeleton').first().waitFor({ state: 'detached' });
      for (const [colorScheme, width] of [
        ['light', 1280],
        ['dark', 375],
      ] as const) {
        await page.emulateMedia({ colorScheme });
        await page.setViewportSize({ width, height: 800 });
        const { violations } = await page.evaluate<axe.AxeResults>(
          "axe.run({ preload: false, resultTypes: ['violations'] })",
        );
        const found = violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
        expect([view, colorScheme, found]).toEqual([view, colorScheme, []]);
        expect([view, await page.evaluate('document.documentElement.scrollWidth')]).toEqual([view, width]);
      }
    };
    await check('sign-in', 'Sign in to Signalbox');
    await signIn(page);
    for (const [view, text] of Object.entries({
      '': 'Costliest tasks',
      tasks: '$0.90',
      [`tasks/${dear.id}`]: 'Routing factors',
      [`tasks/${failed.id}`]: 'Why it failed',
      [`tasks/${running.id}`]: 'First words.',
      keys: 'key:spender',
      spend: 'By model',
      audit: 'key.create',
      [`playground?skill=ticket&task=${asking.id}`]: 'Where to?',
      endpoints: 'A2A is on',
      providers: 'Breaker open',
    })) {
      await page.goto(`${url}/console/#/${view}`);
      await check(view, text);
    }
    await press(page, 'Add provider');
    await check('a dialog', 'Add a provider');
    await page.keyboard.press('Escape');
    await eventually(async () =>
      expect(await page.evaluate('document.activeElement.textContent')).toBe('Add provider'),
    );
  });
});
