import { describe, expect, it } from '@jest/globals';
import { startWithAgent } from '../agents/helpers.js';
import { caughtUp, MANIFEST, REPO, startOn, startWithHub } from '../conductor/helpers.js';
import { eventually } from '../support/waiting.js';
import { connect } from './helpers.js';

const JOB = { message: 'Fix the test', conductor: { repo: REPO } };

describe('delegated work as tools', () => {
  it("passes on an agent's question, and its cost", async () => {
    const { url } = await startWithAgent((turn) =>
      turn.text === 'Book' ? turn.end('input-required', 'When?', 0.25) : turn.end('completed', 'Booked', 0.5),
    );
    const { call } = await connect(url);
    const { task_id, text } = (await call('remote', { message: 'Book', budget: 1 })).structuredContent;
    expect(text).toBe('When?');
    const { structuredContent } = await call('remote', { message: 'Monday', task_id });
    expect(structuredContent).toMatchObject({ text: 'Booked', cost_envelope: { actual: 0.5 } });
  });

  it('cancels a job on the hub', async () => {
    const { url, hub } = await startWithHub();
    const stop = new AbortController();
    const result = (await connect(url)).call('conductor-cli-codex', JOB, { signal: stop.signal });
    await eventually(() => expect(hub.jobs.size).toBe(1));
    stop.abort();
    await expect(result).rejects.toThrow();
    await eventually(() => expect(hub.jobs.get('job-1').status).toBe('canceled'));
  });

  it.each([{}, { onprogress: () => undefined }])('names the task that outlives a stop, given %o', async (options) => {
    const { url, hub, folder, close, list } = await startWithHub();
    const result = (await connect(url)).call('conductor', JOB, { ...options, timeout: 10_000 });
    await eventually(() => expect(hub.jobs.size).toBe(1));
    await caughtUp(hub, folder);
    const [{ id }] = (await list()).tasks;
    await close();
    expect(await result).toMatchObject({ isError: true, content: [{ text: expect.stringContaining(id) }] });

    hub.end('job-1', 'completed', MANIFEST);
    await (await startOn(hub, { folder })).until(id, { state: 'completed' });
  });
});
