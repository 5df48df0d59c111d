import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { RESUMABLE_STREAMS } from '../../src/agent-card/extensions.js';
import { askForInput, complete, Skill } from '../../src/index.js';
import { answerOf, say } from '../support/agent.js';
import { spawnSignalbox } from '../support/process.js';
import { providerSettings, startProvider, startSignalbox, startWithProvider } from '../support/signalbox.js';
import { gate } from '../support/waiting.js';

const NUMBERS = Array.from({ length: 100 }, (_, index) => `${index + 1} `);

const textIn = (events) => events.map(({ result }) => result.artifactUpdate?.artifact.parts[0].text ?? '').join('');
const statesIn = (events) => events.flatMap(({ result }) => result.statusUpdate?.status.state ?? []);
const resume = (agent, id, eventId) => agent.stream('SubscribeToTask', { id }, { 'last-event-id': eventId });

/** Sends the first 30 numbers, and the rest once `rest` resolves. */
const counting = (rest) => () => ({
  chunks: (async function* () {
    yield* NUMBERS.slice(0, 30);
    await rest;
    yield* NUMBERS.slice(30);
  })(),
});

async function dropAtThirty(agent, params = say('count')) {
  const stream = await agent.stream('SendStreamingMessage', params);
  const { eventId } = await stream.until(() => textIn(stream.events).endsWith('30 '));
  stream.close();
  return { id: stream.events[0].result.task.id, eventId, heard: textIn(stream.events) };
}

@Skill({ id: 'ask', name: 'Ask', description: 'Asks once' })
class Ask {
  run(_request, task) {
    task.emitText(`turn ${task.history.length}`);
    return task.resumed ? complete() : askForInput('More?');
  }
}

describe('subscribing with Last-Event-ID', () => {
  test('gives what followed while the task runs, beside a second subscriber', async () => {
    const rest = gate();
    const { agent } = await startWithProvider(counting(rest.opened));
    const { id, eventId, heard } = await dropAtThirty(agent);
    const resumed = await resume(agent, id, eventId);
    const fresh = await agent.stream('SubscribeToTask', { id });
    const snapshot = (await fresh.next()).result.task;
    rest.open();

    expect(heard + textIn(await resumed.all())).toBe(NUMBERS.join(''));
    expect(answerOf(snapshot) + textIn(await fresh.all())).toBe(NUMBERS.join(''));
    expect(statesIn(resumed.events)).toEqual(['TASK_STATE_COMPLETED']);
    expect([...resumed.events, ...fresh.events].filter((event) => !event.eventId)).toEqual([]);
  });

  test('gives exactly the rest from any event, after the task ended and the server restarted', async () => {
    const first = await startWithProvider(() => ({ chunks: NUMBERS.map((number) => `😀${number}`), chunkDelayMs: 2 }));
    const events = await (await first.agent.stream('SendStreamingMessage', say('count'))).all();
    await first.close();
    const { agent } = await startSignalbox({ folder: first.folder });

    const property = fc.asyncProperty(fc.nat(events.length - 1), async (index) => {
      const rest = await (await resume(agent, events[0].result.task.id, events[index].eventId)).all();
      expect(textIn(rest)).toBe(textIn(events.slice(index + 1)));
      expect(statesIn(rest)).toEqual(statesIn(events.slice(index + 1)));
      expect(rest.filter(({ result }) => result.artifactUpdate?.append === false)).toHaveLength(index < 2 ? 1 : 0);
    });
    await fc.assert(property, { seed: 4, numRuns: 40, examples: [[0], [2], [events.length - 2], [events.length - 1]] });
  });

  test('gives the terminal event for an id that a crash kept from the log', async () => {
    const provider = await startProvider(counting(gate().opened));
    const settings = { providers: [providerSettings('a', provider)] };
    const first = await spawnSignalbox({ settings });
    const { id, eventId } = await dropAtThirty(first.agent);
    await first.crash();
    const { agent } = await spawnSignalbox({ settings, folder: first.folder });

    for (const after of [eventId, '4.12', '999999999']) {
      const events = await (await resume(agent, id, after)).all();
      expect([textIn(events), statesIn(events)]).toEqual(['', ['TASK_STATE_FAILED']]);
    }
  });

  test('waits at a question for the next turn', async () => {
    const { agent } = await startSignalbox({ skills: [Ask] });
    const events = await (await agent.stream('SendStreamingMessage', say('one', { skill: 'ask' }))).all();
    const taskId = events[0].result.task.id;
    const resumed = await resume(agent, taskId, events.at(-1).eventId);
    await agent.send('two', {}, { taskId });

    expect(textIn(await resumed.all())).toBe('turn 3');
    expect(statesIn(resumed.events)).toEqual(['TASK_STATE_WORKING', 'TASK_STATE_COMPLETED']);
  });

  test("refuses a malformed id, and another caller's task", async () => {
    const { agent, other } = await startWithProvider();
    const { id } = await agent.send('hello');
    expect((await agent.call('SubscribeToTask', { id }, { 'last-event-id': 'x' })).error.code).toBe(-32602);
    expect((await other.call('SubscribeToTask', { id }, { 'last-event-id': '1' })).error.code).toBe(-32001);
  });
});

test('a streamed send that is repeated with Last-Event-ID goes on from there', async () => {
  const rest = gate();
  const { agent, provider } = await startWithProvider(counting(rest.opened));
  const params = say('count');
  const { eventId, heard } = await dropAtThirty(agent, params);
  const repeated = await agent.stream('SendStreamingMessage', params, { 'last-event-id': eventId });
  rest.open();

  expect(heard + textIn(await repeated.all())).toBe(NUMBERS.join(''));
  expect(provider.calls).toHaveLength(1);
});

test('activating the extension is acknowledged, and puts each id in its event', async () => {
  const { agent } = await startWithProvider();
  const headers = { 'a2a-extensions': `urn:example:unknown, ${RESUMABLE_STREAMS}` };
  const stream = await agent.stream('SendStreamingMessage', say('hello'), headers);

  expect(stream.response.headers.get('a2a-extensions')).toBe(RESUMABLE_STREAMS);
  const events = await stream.all();
  expect(events.map(({ result }) => Object.values<any>(result)[0].metadata.eventId)).toEqual(
    events.map(({ eventId }) => eventId),
  );
});
