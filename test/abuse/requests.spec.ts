import { once } from 'node:events';
import { connect } from 'node:http2';
import { describe, expect, it } from '@jest/globals';
import * as sdk from '@a2a-js/sdk';
import { A2AService } from '@a2a-js/sdk/server/grpc';
import { MAX_BODY_BYTES } from '../../src/rpc/request-body.js';
import { startWithBindings } from '../bindings/server.js';
import { say } from '../support/agent.js';
import { ADMIN_KEY, cleanUp, KEY, OTHER_KEY } from '../support/signalbox.js';
import { eventually } from '../support/waiting.js';
import { stateOf, times } from '../tasks/helpers.js';
import { openSocket, spawnCapped, UNRULY } from './helpers.js';

const DOORS = ['/a2a', '/api/a2a', '/a2a/rest/message:send', '/mcp', '/api/admin/keys'];

const head = (path: string, framing: string) =>
  `POST ${path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${ADMIN_KEY}\r\n${framing}\r\n\r\n`;

describe('half-sent HTTP requests', () => {
  it('hold up no other call and no stop, at any door, and are no error of the server', async () => {
    const server = await spawnCapped({ settings: UNRULY });
    for (const path of DOORS) {
      const start = `${head(path, 'Content-Length: 100')}{"a":`;
      for (const sent of ['', start.slice(0, 30), start]) {
        const [stays, leaves] = [await openSocket(server.url), await openSocket(server.url)];
        await Promise.all([stays.write(sent), leaves.write(sent)]);
        leaves.socket.resetAndDestroy();
      }
    }
    expect(stateOf(await server.agent.send('behave'))).toBe('completed');
    expect(await server.kill('SIGTERM')).toBe(0);
    expect(server.output).not.toContain('"level":"error"');
  });

  it('are refused, the stalest first, once they hold 256 MB together', async () => {
    const { url, agent } = await spawnCapped({ settings: UNRULY });
    const most = Buffer.alloc(MAX_BODY_BYTES - 1, ' ');
    const uploads: Awaited<ReturnType<typeof openSocket>>[] = [];
    for (let index = 0; index < 40; index++) {
      const upload = await openSocket(url);
      uploads.push(upload);
      await upload.write(head(DOORS[index % DOORS.length]!, `Content-Length: ${MAX_BODY_BYTES}`));
      await upload.write(most);
    }
    const replies = () => uploads.map(({ received }) => received).filter(Boolean);
    await eventually(() =>
      expect(replies()).toEqual(times(8, () => expect.stringMatching(/ 503 .*Retry-After: 1.*too many/is))),
    );
    expect(uploads.at(-1)!.received).toBe('');
    expect(stateOf(await agent.send('behave', { padding: 'x'.repeat(2 ** 22) }))).toBe('completed');
  });
});

it('a request that comes a byte at a time is served whole', async () => {
  const { url } = await startWithBindings();
  const body = JSON.stringify({
    jsonrpc: '2.0',
    id: 1,
    method: 'SendMessage',
    params: say('Grüße 😀', { skill: 'answer' }),
  });
  const slow = await openSocket(url);
  slow.socket.setNoDelay();
  for (const byte of Buffer.from(head('/a2a', `Content-Length: ${Buffer.byteLength(body)}`) + body)) {
    await slow.write(Buffer.of(byte));
    await new Promise(setImmediate);
  }
  await eventually(() => expect(slow.received).toContain('Re: Grüße 😀'));
});

describe('half-sent gRPC calls', () => {
  const { path, requestSerialize } = A2AService.sendMessage;
  const message = requestSerialize(sdk.SendMessageRequest.fromJSON(say('x'.repeat(2 ** 18), { skill: 'answer' })));
  const frame = Buffer.concat([Buffer.alloc(5), message]);
  frame.writeUInt32BE(message.length, 1);

  async function connectRaw() {
    const { grpcPort } = await startWithBindings();
    const session = connect(`http://127.0.0.1:${grpcPort}`, { maxSessionMemory: 100 });
    cleanUp(() => session.destroy());
    return (key: string) => {
      const headers = { ':method': 'POST', ':path': path, 'content-type': 'application/grpc', te: 'trailers' };
      const stream = session.request({ ...headers, authorization: `Bearer ${key}` }).on('error', () => undefined);
      const finish = () => once(stream.end(frame.subarray(-1)).resume(), 'trailers');
      const call = { stream, taken: false, finish: async () => (await finish())[0]['grpc-status'] };
      stream.write(frame.subarray(0, -1), () => (call.taken = true));
      return call;
    };
  }

  it('are refused unread without a key', async () => {
    const [headers] = await once((await connectRaw())('wrong').stream, 'response');
    expect(headers['grpc-status']).toBe('16');
  });

  it('are read 32 at a time for one caller, who holds up no other', async () => {
    const begin = await connectRaw();
    const calls = times(40, () => begin(KEY));
    const taken = () => calls.filter((call) => call.taken).length;
    await eventually(() => expect(taken()).toBeGreaterThanOrEqual(32));
    expect(await begin(OTHER_KEY).finish()).toBe('0');
    expect(taken()).toBe(32);

    for (const { stream } of calls.splice(0, 36).reverse()) stream.destroy();
    expect(await Promise.all(calls.map((call) => call.finish()))).toEqual(times(4, () => '0'));
  });
});
