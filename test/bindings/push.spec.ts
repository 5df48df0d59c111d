import { once } from 'node:events';
import { describe, expect, it } from '@jest/globals';
import { listen } from '../support/loopback.js';
import { KEY, OTHER_KEY } from '../support/signalbox.js';
import { CLIENTS } from './clients.js';
import { startWithBindings } from './server.js';

describe.each(CLIENTS)('push configs of the official $version client on $binding', ({ version, binding, connect }) => {
  async function start() {
    const { server: receiver, url } = await listen((_request, response) => response.end());
    const server = await startWithBindings({ settings: { push: { allow: ['127.0.0.1'] } } });
    const hook = `${url}/hook`;
    return { ...server, receiver, hook, client: await connect(server.url, KEY, binding) };
  }

  it('are set, read, listed and deleted by the owner alone', async () => {
    const { url, client, hook, begin } = await start();
    const { id: taskId } = await begin('Hi');
    const config = await client.setPush(taskId, { id: 'a:1', url: hook });
    expect(config).toMatchObject({ taskId, id: 'a:1', url: hook });
    expect(await client.getPush(taskId, 'a:1')).toEqual(config);
    const other = await connect(url, OTHER_KEY, binding);
    await expect(other.deletePush(taskId, 'a:1')).rejects.toThrow(/not found/);
    await expect(client.setPush(taskId, { id: 'b', url: 'nowhere' })).rejects.toThrow(/url must be/);
    expect(await client.listPush(taskId)).toEqual([config]);
    await client.deletePush(taskId, 'a:1');
    expect(await client.listPush(taskId)).toEqual([]);
    await expect(client.getPush(taskId, 'a:1')).rejects.toThrow(/not found/i);
  });

  it('without an id replace each other in 0.3, and add up in 1.0', async () => {
    const { client, hook, begin } = await start();
    const { id: taskId } = await begin('Hi');
    for (const url of [hook, `${hook}/new`]) await client.setPush(taskId, { url });
    const urls = (await client.listPush(taskId)).map(({ url }) => url).sort();
    expect(urls).toEqual(version === '0.3' ? [`${hook}/new`] : [hook, `${hook}/new`]);
  });

  it('travel with a send, credentials included', async () => {
    const { client, hook, receiver } = await start();
    const called = once(receiver, 'request');
    const scheme = version === '1.0' ? { scheme: 'Bearer' } : { schemes: ['Bearer'] };
    const webhook = { url: hook, authentication: { ...scheme, credentials: 'for-the-hook' } };
    await client.send('Hi', { metadata: { skill: 'answer' }, webhook });
    expect((await called)[0].headers.authorization).toBe('Bearer for-the-hook');
  });
});
