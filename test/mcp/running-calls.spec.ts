import { describe, expect, it, jest } from '@jest/globals';
import { Cancellations } from '../../src/mcp/cancellations.js';
import { SseStreams } from '../../src/streaming/sse-streams.js';
import { adminOf } from '../admin/helpers.js';
import { startPair } from '../cluster/helpers.js';
import { EventStream } from '../support/agent.js';
import { OTHER_KEY, startSignalbox } from '../support/signalbox.js';
import { POSTGRES } from '../support/sql.js';
import { eventually } from '../support/waiting.js';
import { connect, heldSkill, post, toolCall } from './helpers.js';

const SESSION = { 'mcp-session-id': 'one' };
const WITH_PROGRESS = { progressToken: 'p' };

const cancelOf = (requestId) => ({ method: 'notifications/cancelled', params: { requestId } });

async function startHeld(settings?) {
  const { skills, running } = heldSkill();
  const server = await startSignalbox({ skills, settings });
  const stateOf = async (id) => (await server.agent.get(id)).status.state;
  return { ...server, running, stateOf };
}

describe('progress', () => {
  it("names the task, then gives the skill's reports and the size of its output, before the result", async () => {
    const { url, running } = await startHeld();
    const { call, errors } = await connect(url);
    const reports: any[] = [];
    const result = call('hold', { message: 'it' }, { onprogress: (report) => reports.push(report) });
    const { task, finish } = await running('it');
    task.progress('Half way');
    await eventually(() => expect(reports).toHaveLength(2));
    finish();
    expect((await result).content[0].text).toBe('Did it');
    expect(reports).toMatchObject([
      { progress: 1, _meta: { 'signalbox/task_id': task.id } },
      { progress: 2, message: 'Half way' },
      { progress: 3, message: '6 characters so far' },
    ]);
    expect(errors).toEqual([]);
  });

  it('goes on while the task is quiet', async () => {
    const { url, running } = await startHeld({ streams: { heartbeat: '20ms' } });
    const stream = new EventStream(await post(url, toolCall(1, 'hold', { message: 'it' }, WITH_PROGRESS)));
    await stream.until(({ params }) => params.progress === 3);
    (await running('it')).finish();
    expect((await stream.all()).at(-1)).toMatchObject({ id: 1, result: { isError: false } });
  });

  it('waits for a slow reader, whose task does not', async () => {
    const { url, running, stateOf, app } = await startHeld();
    const response = await post(url, toolCall(1, 'hold', { message: 'it' }, WITH_PROGRESS));
    const { task, finish } = await running('it');
    for (let count = 0; count < 200; count++) task.progress('x'.repeat(100_000));
    finish();
    await eventually(async () => expect(await stateOf(task.id)).toBe('TASK_STATE_COMPLETED'));
    const [connection] = Reflect.get(app.get(SseStreams), 'connections');
    expect(connection.paused.value).toBe(true);
    expect(connection.response.writableLength).toBeLessThan(300_000);
    expect((await new EventStream(response).all()).at(-1).result.content[0].text).toBe('Did it');
  });

  it('is a stream, which counts against the limit', async () => {
    const { url, app } = await startHeld({ load: { maxStreams: 1 } });
    await post(url, toolCall(1, 'hold', { message: 'it' }, WITH_PROGRESS));
    expect(app.get(SseStreams).active).toBe(1);
    const second = await post(url, toolCall(2, 'hold', { message: 'more' }, WITH_PROGRESS));
    expect([second.status, second.headers.get('retry-after')]).toEqual([503, '1']);
  });

  it('ends when its key stops working', async () => {
    const { url, running } = await startHeld();
    const { secret } = await adminOf(url)('POST', 'keys', { id: 'brief' });
    const result = (await connect(url, secret)).call('hold', { message: 'it' }, { onprogress: () => undefined });
    const refused = expect(result).rejects.toThrow('the key is no longer valid');
    const { task } = await running('it');
    await adminOf(url)('POST', 'keys/brief/rotate');
    await refused;
    expect(task.aborted).toBe(false);
  });
});

describe('a cancel', () => {
  it.each([
    ['a plain call', {}],
    ['a call with progress', { onprogress: () => undefined }],
  ])('stops %s, and not that of another client with the same key and request id', async (_name, options) => {
    const { url, running, stateOf } = await startHeld();
    const [first, second] = [await connect(url), await connect(url)];
    const stop = new AbortController();
    const cancelled = first.call('hold', { message: 'first' }, { ...options, signal: stop.signal });
    const { task } = await running('first');
    const kept = second.call('hold', { message: 'second' }, options);
    const { finish } = await running('second');
    stop.abort();
    await expect(cancelled).rejects.toThrow();
    await eventually(async () => expect(await stateOf(task.id)).toBe('TASK_STATE_CANCELED'));
    finish();
    expect((await kept).content[0].text).toBe('Did second');
    expect([task.aborted, first.errors]).toEqual([true, []]);
  });

  it('finds a call that it overtook, which then gets no response', async () => {
    const { url, app } = await startHeld();
    const looks = jest.spyOn<any, any>(app.get(Cancellations), 'find');
    const cancel = post(url, cancelOf(1), SESSION);
    await eventually(() => expect(looks).toHaveBeenCalled());
    expect(await looks.mock.results[0]!.value).toBeUndefined();
    const response = await post(url, toolCall(1, 'hold', { message: 'it' }), SESSION);
    expect([(await cancel).status, response.status, await response.text()]).toEqual([202, 200, '']);
  });

  it('stops the turn that an answer began, and none for a call that has ended', async () => {
    const { url, running, stateOf } = await startHeld();
    const asked: any = await (await post(url, toolCall(1, 'hold', { message: 'ask' }), SESSION)).json();
    const { task_id } = asked.result.structuredContent;
    await post(url, toolCall(2, 'hold', { message: 'red', task_id }, WITH_PROGRESS), SESSION);
    await running('red');
    await post(url, cancelOf(1), SESSION);
    expect(await stateOf(task_id)).toBe('TASK_STATE_WORKING');
    await post(url, cancelOf(2), SESSION);
    expect(await stateOf(task_id)).toBe('TASK_STATE_CANCELED');
    expect((await post(url, cancelOf(2), SESSION)).status).toBe(202);
  });

  it('does nothing from another key, or without the session', async () => {
    const { url, running, stateOf } = await startHeld();
    await post(url, toolCall(1, 'hold', { message: 'it' }, WITH_PROGRESS), SESSION);
    const { task } = await running('it');
    for (const headers of [{}, { ...SESSION, authorization: `Bearer ${OTHER_KEY}` }])
      expect((await post(url, cancelOf(1), headers)).status).toBe(202);
    expect(await stateOf(task.id)).toBe('TASK_STATE_WORKING');
  });

  it('goes to the latest call of a client that reuses a request id', async () => {
    const { url, running, stateOf } = await startHeld();
    await post(url, toolCall(1, 'hold', { message: 'ask' }), SESSION);
    await post(url, toolCall(1, 'hold', { message: 'it' }, WITH_PROGRESS), SESSION);
    const { task } = await running('it');
    await post(url, cancelOf(1), SESSION);
    expect(await stateOf(task.id)).toBe('TASK_STATE_CANCELED');
  });

  it('through A2A is a tool error', async () => {
    const { url, running, agent } = await startHeld();
    const result = (await connect(url)).call('hold', { message: 'it' });
    await agent.result('CancelTask', { id: (await running('it')).task.id });
    expect(await result).toMatchObject({ isError: true, structuredContent: { state: 'canceled' } });
  });

  it('is not what a dropped connection means', async () => {
    const { url, running, stateOf, app } = await startHeld();
    const connection = new AbortController();
    await post(url, toolCall(1, 'hold', { message: 'it' }, WITH_PROGRESS), SESSION, connection.signal);
    const { task, finish } = await running('it');
    connection.abort();
    await eventually(() => expect(app.get(SseStreams).active).toBe(0));
    finish();
    await eventually(async () => expect(await stateOf(task.id)).toBe('TASK_STATE_COMPLETED'));
  });
});

(POSTGRES ? describe : describe.skip)('two nodes', () => {
  it('serve one client in turn, through a question, its answer and a cancel', async () => {
    const { skills, running } = heldSkill();
    const { a, b } = await startPair(undefined, { skills });
    let requests = 0;
    const inTurn = (_url, init) => fetch(`${(requests++ % 2 ? a : b).url}/mcp`, init);
    const { call, errors } = await connect(a.url, undefined, { fetch: inTurn });
    const { task_id } = (await call('hold', { message: 'ask' })).structuredContent;
    const stop = new AbortController();
    const answered = call('hold', { message: 'red', task_id }, { signal: stop.signal, onprogress: () => undefined });
    const { task } = await running('red');
    stop.abort();
    await expect(answered).rejects.toThrow();
    await eventually(async () => expect((await a.agent.get(task_id)).status.state).toBe('TASK_STATE_CANCELED'));
    expect([task.aborted, errors]).toEqual([true, []]);
  });
});
