import type { Socket } from 'node:net';
import { expect, it, jest } from '@jest/globals';
import { sendJson } from '../../src/common/http.js';
import { Transfers } from '../../src/common/transfers.js';
import { complete } from '../../src/index.js';
import { rest } from '../admin/helpers.js';
import { listen } from '../support/loopback.js';
import { cleanUp, KEY, startSignalbox } from '../support/signalbox.js';
import { eventually, gate } from '../support/waiting.js';
import { skill } from '../tasks/helpers.js';
import { openSocket } from './helpers.js';

const MB = 2 ** 20;

async function askWithoutReading(url: string, path = '/') {
  const { socket, write } = await openSocket(url);
  socket.pause();
  await write(`GET ${path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${KEY}\r\n\r\n`);
  return socket;
}

it('the oldest unread replies give way once they pass 256 MB together, and those that were read do not count', async () => {
  const body = 'x'.repeat(60 * MB);
  const sockets: Socket[] = [];
  const { url } = await listen((request, response) => {
    sockets.push(request.socket);
    sendJson(response, 200, body);
  });
  const leaveUnread = async () => {
    const count = sockets.length;
    await askWithoutReading(url);
    await eventually(() => expect(sockets).toHaveLength(count + 1));
  };
  await leaveUnread();
  expect((await (await fetch(url)).arrayBuffer()).byteLength).toBe(60 * MB + 2);
  sockets.pop();
  for (let count = 0; count < 3; count++) await leaveUnread();
  expect(sockets.map(({ destroyed }) => destroyed)).toEqual([false, false, false, false]);
  await leaveUnread();
  expect(sockets.map(({ destroyed }) => destroyed)).toEqual([true, false, false, false, false]);
});

it('a reply that is not read in time loses its connection', async () => {
  const answered = gate<Socket>();
  cleanUp(() => jest.useRealTimers());
  const { url } = await listen((request, response) => {
    jest.useFakeTimers({ doNotFake: ['nextTick', 'queueMicrotask', 'setImmediate'] });
    sendJson(response, 200, 'x'.repeat(30e6));
    answered.open(request.socket);
  });
  await askWithoutReading(url);
  const socket = await answered.opened;
  jest.advanceTimersByTime(659_000);
  expect(socket.destroyed).toBe(false);
  jest.advanceTimersByTime(2000);
  expect(socket.destroyed).toBe(true);
});

const large = skill('large', (_request, task) => {
  task.emitText('x'.repeat(12 * MB));
  return complete();
});

it('a reply that Express writes is counted too', async () => {
  const { agent, url } = await startSignalbox({ skills: [large] });
  const { id } = await agent.send('Hi', { skill: 'large' });
  const grew = jest.spyOn(Transfers.prototype, 'grew');
  cleanUp(() => grew.mockRestore());
  await askWithoutReading(url, `/api/a2a/tasks/${id}`);
  await eventually(() => expect(grew.mock.calls[0]?.[1]).toBeGreaterThan(12 * MB));
});

it('a client that adds `limit` to `offset` sees every task, though pages end early', async () => {
  const { agent, url } = await startSignalbox({ skills: [large] });
  const ids: string[] = [];
  for (let count = 0; count < 3; count++) ids.unshift((await agent.send('Hi', { skill: 'large' })).id);
  const page = async (offset: number) => (await rest(url, KEY)(`GET /api/a2a/tasks?limit=10&offset=${offset}`)).body;
  const first = await page(0);
  const second = await page(first.limit);
  expect([first.limit, second.limit]).toEqual([2, 10]);
  expect([...first.tasks, ...second.tasks].map(({ id }) => id)).toEqual(ids);
});
