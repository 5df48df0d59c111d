import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { describe, expect, it } from '@jest/globals';
import { listen } from '../support/loopback.js';
import { delta, DONE, failure, Harness } from './harness.js';

const harness = new Harness();
const namesOf = (events) => events.map(([name]) => name);

async function listenOnTcp() {
  const { server, url } = await listen(createServer());
  const accepted = once(server, 'connection').then(([socket]) => {
    server.close();
    return socket as Socket;
  });
  return { accepted, endpoint: { baseUrl: `${url}/v1` } };
}

describe('connections', () => {
  it('are reused after streams, whole answers, refusals and a late abort', async () => {
    for (const [reply, options] of [
      [{ text: 'a' }, {}],
      [{ text: 'a' }, { stream: false }],
      [{ error: { status: 503 } }, {}],
      [{ text: 'a' }, { onEvent: (name, call) => name === 'finish' && call.abort() }],
      [{ text: 'a' }, {}],
    ] as const) {
      await harness.hear(reply, options);
      // undici frees a connection one turn of the event loop after its response.
      await nextTurn();
    }
    expect(harness.provider).toMatchObject({ callCount: 5, connectionCount: 1 });
  });

  it('are given up when a response stays open after [DONE], without holding up the answer', async () => {
    expect(await harness.hear({ raw: { body: delta({}, 'stop') + DONE }, end: 'hang' })).toEqual([['finish', 'stop']]);
    expect(harness.provider.calls[0]!.aborted).toBe(false);
    await harness.provider.calls[0]!.closed;
  });

  it.each([
    ['an event', { contentType: 'text/event-stream' }, 'x', 'the answer is larger than 16 MiB'],
    ['a whole body', { contentType: 'application/json' }, 'x', 'the answer is larger than 16 MiB'],
    ['a streamed whole answer', { contentType: 'text/event-stream' }, 'frames', 'the answer is larger than 16 MiB'],
    ['an error body', { status: 500 }, 'x', expect.stringMatching(/^HTTP 500: x+…$/)],
  ])('are closed on %s without end', async (_, raw, filler, message) => {
    const text = 'x'.repeat(65_536);
    function* endless() {
      for (;;) yield filler === 'frames' ? delta({ content: text }) : text;
    }
    const events = await harness.hear({ raw: { ...raw, body: endless() } }, { stream: false });
    expect(events).toMatchObject([failure('unavailable', message)]);
    await harness.provider.calls[0]!.closed;
  });

  it('are closed at shutdown, failing calls in flight and later ones', async () => {
    harness.provider.script = () => ({ end: 'hang' });
    const running = harness.start({ stream: false });
    await harness.provider.waitForCalls(1);
    await harness.transport.onApplicationShutdown();
    const late = harness.start();

    expect(late.events).toEqual([]);
    const expected = [failure('unavailable', 'the server is shutting down')];
    expect(await Promise.all([running.ended, late.ended])).toEqual([expected, expected]);
  });
});

describe('a call', () => {
  it('names a refused connection without its URL', async () => {
    await harness.provider.close();
    const baseUrl = harness.provider.baseUrl.replace('//', '//user:password@');
    expect(await harness.start({ endpoint: { baseUrl } }).ended).toEqual([
      failure('unavailable', 'connection refused'),
    ]);
  });

  it('fails after returning when its key cannot be a header', async () => {
    const { events, ended } = harness.start({ apiKey: 'two\nlines' });
    expect(events).toEqual([]);
    expect(await ended).toEqual([failure('unavailable', expect.stringContaining('not valid in HTTP'))]);
  });

  it('follows no redirect', async () => {
    const headers = { location: `${harness.provider.baseUrl}/chat/completions` };
    expect(await harness.hear({ error: { status: 307 }, headers })).toEqual([
      failure('unavailable', expect.stringContaining('redirects are not followed'), { status: 307 }),
    ]);
    expect(harness.provider.callCount).toBe(1);
  });

  it('passes over an informational response', async () => {
    const { accepted, endpoint } = await listenOnTcp();
    const { ended } = harness.start({ endpoint });
    const socket = await accepted;
    await once(socket, 'data');
    socket.end(`HTTP/1.1 103 Early Hints\r\n\r\nHTTP/1.1 200 OK\r\nconnection: close\r\n\r\n${delta({}, 'stop')}`);
    expect(await ended).toEqual([
      ['response', 200],
      ['finish', 'stop'],
    ]);
  });
});

describe('abort', () => {
  it('sends nothing when it comes before the connection', async () => {
    const { accepted, endpoint } = await listenOnTcp();
    const { call, events } = harness.start({ endpoint });
    call.abort();
    const socket = await accepted;
    await once(socket.resume(), 'close');
    expect(socket.bytesRead).toBe(0);
    expect(events).toEqual([]);
  });

  it('closes a call that has had no answer', async () => {
    harness.provider.script = () => new Promise(() => undefined);
    const { call, events } = harness.start();
    const [received] = await harness.provider.waitForCalls(1);
    call.abort();
    await received!.closed;
    expect(received!.aborted).toBe(true);
    expect(events).toEqual([]);
  });

  it.each([
    ['response', ['response']],
    ['reasoning', ['response', 'reasoning']],
    ['text', ['response', 'reasoning', 'text']],
  ])('from inside the %s callback silences even what has already arrived', async (moment, heard) => {
    const body = delta({ reasoning: 'Hm', content: 'A' }) + delta({ content: 'B' }, 'stop') + DONE;
    harness.provider.script = () => ({ raw: { body }, end: 'hang' });
    const { events } = harness.start({
      onEvent(name, call) {
        if (name === moment) call.abort();
      },
    });
    const [received] = await harness.provider.waitForCalls(1);
    await received!.closed;
    expect(namesOf(events)).toEqual(heard);
    expect((await harness.hear({ text: 'Next' })).at(-1)).toEqual(['finish', 'stop']);
  });
});
