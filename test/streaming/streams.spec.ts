import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import { type AddressInfo, connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';
import { describe, expect, it } from '@jest/globals';
import { complete } from '../../src/index.js';
import { SseStreams } from '../../src/streaming/sse-streams.js';
import { Agent, answerOf, say } from '../support/agent.js';
import { cleanUp, KEY } from '../support/signalbox.js';
import { eventually } from '../support/waiting.js';
import { startPuppet, stateOf, statesIn, textIn, times } from '../tasks/helpers.js';

/** Far more than the system buffers for a socket. */
const FLOOD = times(24, (index) => `${index % 10}`.repeat(2 ** 20));

/** The server's side of each request from now on. */
function watchResponses() {
  const responses: ServerResponse[] = [];
  const record = ({ response }: any) => responses.push(response);
  subscribe('http.server.request.start', record);
  cleanUp(() => unsubscribe('http.server.request.start', record));
  return responses;
}

describe('a stream', () => {
  it('carries each chunk as it comes, and the log has it soon after', async () => {
    const { agent, turn } = await startPuppet();
    const stream = await agent.stream('SendStreamingMessage', say('hi'));
    const { task } = await turn('hi');
    for (const text of ['one ', 'two ', 'three']) {
      task.emitText(text);
      const { result } = await stream.until((event) => event.result.artifactUpdate);
      expect(result.artifactUpdate).toMatchObject({ artifact: { parts: [{ text }] }, append: text !== 'one ' });
    }
    await eventually(async () => {
      const { tasks } = await agent.result('ListTasks', { includeArtifacts: true });
      expect(answerOf(tasks[0])).toBe('one two three');
    });
  });

  it('gives a late subscriber a long output in pieces, after a snapshot of its start', async () => {
    const { agent, begin } = await startPuppet();
    const { id, task, finish } = await begin('long');
    const pieces = times(100, (index) => `${index}`.padEnd(20_000, '.'));
    for (const [index, piece] of pieces.entries()) {
      task.emitText(piece);
      if (index === 50) task.progress('Halfway');
    }
    await agent.result('GetTask', { id });
    const stream = await agent.stream('SubscribeToTask', { id });
    finish(complete());
    const events = await stream.all();
    expect([textIn(events), statesIn(events)]).toEqual([pieces.join(''), ['working', 'working', 'completed']]);
    expect(Math.max(...events.map((event) => JSON.stringify(event).length))).toBeLessThan(270_000);
  });

  it('can be left and joined again, and every subscriber rebuilds the same text', async () => {
    const { agent, app, turn } = await startPuppet();
    const numbers = times(100, (index) => `${index + 1} `);
    const first = await agent.stream('SendStreamingMessage', say('count'));
    const { task, finish } = await turn('count');
    const subscribers: Promise<any[]>[] = [];
    for (const [index, text] of numbers.entries()) {
      task.emitText(text);
      if (index === 30) {
        first.close();
        await eventually(() => expect(app.get(SseStreams).active).toBe(0));
      }
      if (index === 40 || index === 70)
        subscribers.push((await agent.stream('SubscribeToTask', { id: task.id })).all());
    }
    finish(complete());

    for (const events of await Promise.all(subscribers)) {
      expect([textIn(events), statesIn(events)]).toEqual([numbers.join(''), ['working', 'completed']]);
    }
    const stored = await agent.get(task.id);
    expect([stateOf(stored), answerOf(stored)]).toEqual(['completed', numbers.join('')]);
  });

  it('cancels its task on closing in the OmniRoute dialect', async () => {
    const { agent, turn } = await startPuppet();
    const params = { skill: 'puppet', messages: [{ role: 'user', content: 'hi' }] };
    const stream = await agent.stream('message/stream', params);
    const { task } = await turn('hi');
    stream.close();
    await eventually(async () => expect(stateOf(await agent.get(task.id))).toBe('canceled'));
    expect(task.signal.aborted).toBe(true);
  });

  it('never splits a character between events', async () => {
    const { agent, turn } = await startPuppet();
    const stream = await agent.stream('SendStreamingMessage', say('hi'));
    const { task, finish } = await turn('hi');
    const text = `a${'😀'.repeat(100_000)}`;
    task.emitText(text, { last: true });
    finish(complete());
    const chunks = (await stream.all()).flatMap(({ result }) => result.artifactUpdate ?? []);
    expect(chunks.length).toBeGreaterThan(1);
    expect(chunks.filter(({ artifact }) => /\p{Surrogate}/u.test(artifact.parts[0].text))).toHaveLength(0);
    expect(chunks.findIndex(({ lastChunk }) => lastChunk)).toBe(chunks.length - 1);
    expect(textIn(stream.events) === text).toBe(true);
  });

  it('sends heartbeats while the skill is silent', async () => {
    const { agent } = await startPuppet({ settings: { streams: { heartbeat: '20ms' } } });
    const response = await agent.post('SendStreamingMessage', say('think'));
    expect(response.headers.get('content-type')).toBe('text/event-stream');
    const beats = (text: string) => text.match(/^: heartbeat \d{4}-\S+Z\n\n/gm)?.length ?? 0;
    let received = '';
    for await (const text of response.body!.pipeThrough(new TextDecoderStream())) {
      if (beats((received += text)) >= 3) break;
    }
    expect(beats(received)).toBeGreaterThanOrEqual(3);
  });

  it('outlasts a proxy that closes idle connections', async () => {
    const { url, turn } = await startPuppet({ settings: { streams: { heartbeat: '50ms' } } });
    const proxy = createServer((socket) => {
      const upstream = connect(Number(new URL(url).port), '127.0.0.1');
      pipeline(
        socket.setTimeout(600, () => socket.destroy()),
        upstream,
        socket,
        () => undefined,
      );
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    cleanUp(() => proxy.close());
    const agent = new Agent(`http://127.0.0.1:${(proxy.address() as AddressInfo).port}`, KEY);
    const stream = await agent.stream('SendStreamingMessage', say('think'));
    const { finish } = await turn('think');
    // A blocking send that begins later is silent for less long, and is cut.
    await expect(agent.send('think too')).rejects.toThrow();
    finish(complete());
    expect(statesIn(await stream.all()).at(-1)).toBe('completed');
  });
});

describe('a reader that does not keep up', () => {
  it('has little queued for it, holds up nobody, and catches up', async () => {
    const { agent, begin } = await startPuppet();
    const { id, task, finish } = await begin('flood');
    const responses = watchResponses();
    const slow = await agent.stream('SubscribeToTask', { id });
    const quick = await agent.stream('SubscribeToTask', { id });
    for (const text of FLOOD) task.emitText(text);
    finish(complete());

    expect(statesIn(await quick.all()).at(-1)).toBe('completed');
    expect(responses[0]!.writableEnded).toBe(false);
    expect(responses[0]!.writableLength).toBeLessThan(2 ** 20);

    expect(statesIn(await slow.all()).at(-1)).toBe('completed');
    // Compared apart from `expect`, which would print both texts.
    expect([quick, slow].map(({ events }) => textIn(events) === FLOOD.join(''))).toEqual([true, true]);
  });

  it('is dropped once it has stalled, and the task goes on', async () => {
    const { agent, app, turn } = await startPuppet({
      settings: { streams: { heartbeat: '20ms', stallTimeout: '100ms' } },
    });
    const stalled = await agent.stream('SendStreamingMessage', say('flood'));
    const { task, finish } = await turn('flood');
    for (const text of FLOOD) task.emitText(text);
    await eventually(() => expect(app.get(SseStreams).active).toBe(0));
    await expect(stalled.all()).rejects.toThrow();

    finish(complete());
    await eventually(async () => expect(stateOf((await agent.result('ListTasks', {})).tasks[0])).toBe('completed'));
  });
});
