import { describe, expect, it } from '@jest/globals';
import { answerOf, say, statusTextOf } from '../support/agent.js';
import { KEY } from '../support/signalbox.js';
import { eventually, gate } from '../support/waiting.js';
import { chargesIn, forever, startWithAgent, stored, taskIn } from './helpers.js';
import { AGENT_KEY, type AgentSetup } from './sdk-agent.js';

const STREAMING: AgentSetup[] = [{ version: '1.0' }, { version: '0.3' }, { version: '1.0', binding: 'HTTP+JSON' }];
const POLLED: AgentSetup[] = [
  { version: '1.0', streaming: false },
  { version: '0.3', streaming: false },
  { version: '0.3', binding: 'HTTP+JSON' },
];

describe.each([...STREAMING, ...POLLED])('an agent on the official SDK, %j', (setup) => {
  it('relays text, data and files, and gets its own key instead of the caller’s', async () => {
    // Over HTTP+JSON, a file of 0.3 has no name.
    const filename = setup.version === '0.3' && setup.binding ? undefined : 'a.pdf';
    const file = { raw: 'AAEC/w==', mediaType: 'application/pdf', filename };
    const link = { url: 'https://files.example/b.png', mediaType: 'image/png' };
    const { agent, remote } = await startWithAgent((turn) => {
      for (const part of ['one ', 'two']) turn.write(part);
      for (const part of [{ data: { n: 1 } }, file, link]) turn.write(part, 'extras');
      turn.end();
    }, setup);
    const task = await agent.send('', { tone: 'dry' }, { parts: [{ text: 'Read this' }, file] });

    expect(task.status.state).toBe('TASK_STATE_COMPLETED');
    expect(task.artifacts).toEqual([
      { artifactId: 'result', parts: [{ text: 'one two' }] },
      { artifactId: 'extras', parts: [{ data: { n: 1 } }, file, link] },
    ]);
    expect(remote.turns.map(({ metadata }) => metadata)).toEqual([{ tone: 'dry', delegation_hops: 1 }]);
    for (const detail of [file.raw, filename ?? file.mediaType])
      expect(JSON.stringify(remote.turns[0].message.parts[1])).toContain(detail);
    expect(JSON.stringify([remote.headers, remote.turns])).not.toContain(KEY);
    expect(JSON.stringify(task)).not.toContain(AGENT_KEY);
  });

  it('passes a question to the caller, and the answer to the same remote task', async () => {
    const { agent, remote } = await startWithAgent((turn) => {
      turn.write(`${turn.text};`, turn.text);
      if (turn.text === 'Book') turn.end('input-required', 'For when?');
      else turn.end();
    }, setup);
    const asked = await agent.send('Book');
    expect([asked.status.state, statusTextOf(asked)]).toEqual(['TASK_STATE_INPUT_REQUIRED', 'For when?']);

    const done = await agent.send('Monday', undefined, { taskId: asked.id });
    expect([done.status.state, answerOf(done)]).toEqual(['TASK_STATE_COMPLETED', 'Book;Monday;']);
    expect(remote.turns.map(({ taskId }) => taskId)).toEqual(Array(2).fill(done.metadata.delegation.task_id));
  });

  it('passes on a cancel', async () => {
    const { agent, remote, folder } = await startWithAgent(forever, setup);
    const { id } = await agent.start('Work');
    await eventually(() => expect(remote.turns).toHaveLength(1));
    await agent.result('CancelTask', { id });
    expect(await chargesIn(folder)).toEqual([null]);
    expect(remote.cancels).toEqual([remote.turns[0].taskId]);
  });

  it('relays a bare message, a refusal and a failure', async () => {
    const { agent } = await startWithAgent(
      (turn) => (turn.text === 'ping' ? turn.reply('pong') : turn.end(turn.text, 'No')),
      setup,
    );
    expect((await agent.result('SendMessage', say('ping'))).message.parts).toEqual([{ text: 'pong' }]);
    const [rejected, failed] = [await agent.send('rejected'), await agent.send('failed')];
    expect([rejected.status.state, statusTextOf(rejected)]).toEqual(['TASK_STATE_REJECTED', 'No']);
    expect([failed.status.state, statusTextOf(failed)]).toEqual(['TASK_STATE_FAILED', 'The agent remote failed: No']);
  });
});

describe.each(STREAMING)('the stream of an agent, %j', (setup) => {
  it('reaches the caller as it comes, and is taken up again when it breaks', async () => {
    const [broken, caughtUp] = [gate(), gate()];
    const { agent, remote, folder } = await startWithAgent(async (turn) => {
      turn.progress('Thinking');
      turn.write('one ');
      await broken.opened;
      turn.write('two ');
      await caughtUp.opened;
      turn.write('three');
      turn.end();
    }, setup);
    const stream = await agent.stream('SendStreamingMessage', say('Count'));
    await stream.until(({ result }) => result.statusUpdate?.status.message?.parts[0].text === 'Thinking');
    const { taskId } = (await stream.until(({ result }) => result.artifactUpdate)).result.artifactUpdate;
    remote.server.closeAllConnections();
    broken.open();
    await stored(folder, 'two ');
    caughtUp.open();

    const chunks = (await stream.all()).flatMap(({ result }) => result.artifactUpdate?.artifact.parts ?? []);
    expect(chunks.map(({ text }) => text).join('')).toBe('one two three');
    expect(answerOf(await taskIn('COMPLETED', agent, taskId))).toBe('one two three');
    expect(remote.turns).toHaveLength(1);
  });
});
