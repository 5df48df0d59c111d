import { createServer, request } from 'node:http';
import { beforeEach, describe, expect, it } from '@jest/globals';
import type { SimulatedProvider } from '../../src/testing/index.js';
import { answerOf, statusTextOf } from '../support/agent.js';
import { listen } from '../support/loopback.js';
import { providerSettings, startProvider, startSignalbox } from '../support/signalbox.js';

describe('a proxy', () => {
  let provider: SimulatedProvider;
  let address: string;
  let seen: string[];

  /** It forwards plain HTTP to the simulator, asks for a login if given a wrong one, and refuses tunnels. */
  beforeEach(async () => {
    provider = await startProvider();
    seen = [];
    const proxy = createServer((incoming, response) => {
      const { method, url, headers } = incoming;
      seen.push(`${method} ${url}`);
      const login = headers['proxy-authorization'];
      if (login && login !== `Basic ${btoa('me:right')}`) return void response.writeHead(407).end();
      const onward = request(provider.origin + new URL(url!).pathname, { method, headers, agent: false }, (answer) =>
        answer.pipe(response.writeHead(answer.statusCode!, answer.headers)),
      );
      incoming.pipe(onward.on('error', () => response.destroy()));
    }).on('connect', ({ url }, socket) => {
      seen.push(`CONNECT ${url}`);
      socket.end('HTTP/1.1 403 Forbidden\r\n\r\n');
    });
    address = (await listen(proxy)).host;
  });

  async function send(env, more = {}) {
    const { agent } = await startSignalbox({ env, settings: { providers: [providerSettings('a', provider, more)] } });
    return agent.send('Hi');
  }

  it.each(['HTTP_PROXY', 'http_proxy'])('in %s carries the listing and the call', async (name) => {
    expect(answerOf(await send({ [name]: `me:right@${address}` }, { models: [] }))).toContain('Hi');
    expect(seen).toEqual([`GET ${provider.baseUrl}/models`, `POST ${provider.baseUrl}/chat/completions`]);
  });

  it('is passed by for NO_PROXY, and for another scheme', async () => {
    expect(answerOf(await send({ HTTP_PROXY: address, no_proxy: 'other.example,127.0.0.1' }))).toContain('Hi');
    expect(answerOf(await send({ HTTPS_PROXY: address }))).toContain('Hi');
    expect(seen).toEqual([]);
  });

  it('is asked for a tunnel to an https provider, and named when it refuses', async () => {
    const task = await send(
      { HTTPS_PROXY: `http://${address}` },
      { baseUrl: provider.baseUrl.replace('http', 'https') },
    );
    expect(seen).toEqual([`CONNECT ${new URL(provider.origin).host}`]);
    expect(statusTextOf(task)).toContain('the proxy refused');
  });

  it('is named when it refuses the login', async () => {
    expect(statusTextOf(await send({ HTTP_PROXY: `me:wrong@${address}` }))).toContain('the proxy refused the login');
  });
});
