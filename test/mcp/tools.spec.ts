import { describe, expect, it } from '@jest/globals';
import { askForInput, complete, reply, Skill } from '../../src/index.js';
import { SkillRegistry } from '../../src/skills/skill-registry.js';
import { answerOf } from '../support/agent.js';
import { ADMIN_KEY, OTHER_KEY, startSignalbox, startWithProvider } from '../support/signalbox.js';
import { connect } from './helpers.js';

@Skill({ id: 'sample', name: 'Sample', description: 'Does as it is told' })
class Sample {
  run({ text }, task) {
    if (text === 'ask') return askForInput('Which colour?');
    if (task.resumed) return reply(`You chose ${text}`);
    task.emitText('So far');
    if (text === 'fail') throw new Error('It broke');
    task.emitData({ rows: 2 });
    task.emitFile({ bytes: 'AQID', mediaType: 'image/png' });
    task.emitFile({ bytes: 'AQID', mediaType: 'audio/wav' });
    task.emitFile({ bytes: '-_8', mediaType: 'application/pdf', filename: 'a b.pdf' });
    task.emitFile({ url: 'https://files.example/x.csv', mediaType: 'text/csv', filename: 'x.csv' });
    return complete({ pages: 3 });
  }
}

async function startSample() {
  const server = await startSignalbox({ skills: [Sample] });
  return { ...server, ...(await connect(server.url)) };
}

describe('the list of tools', () => {
  it('has each skill under its id, with its options', async () => {
    const { client, app } = await startSample();
    const { tools } = await client.listTools();
    const skills = app.get(SkillRegistry).all();
    expect(tools.map(({ name }) => name)).toEqual([...skills.map(({ id }) => id), 'omniroute_explain_route']);
    expect(tools.find(({ name }) => name === 'smart-routing')).toMatchObject({
      title: 'Smart Routing',
      inputSchema: {
        required: ['message'],
        properties: { message: { type: 'string' }, temperature: { type: 'number', maximum: 2 }, task_id: {} },
      },
    });
  });

  it('follows the registry, and a skill that takes only JSON takes an object', async () => {
    const { app, names, call } = await startSample();
    expect(await names()).not.toContain('late');
    const definition = { id: 'late', name: 'Late', description: 'Echoes', inputModes: ['application/json'] };
    app.get(SkillRegistry).register(definition, { run: ({ message }) => reply(message.parts) });
    expect(await names()).toContain('late');
    expect((await call('late', { message: { a: 1 } })).structuredContent.data).toEqual([{ a: 1 }]);
    expect((await call('late', { message: 'a' })).content[0].text).toMatch('message must be an object');
  });
});

describe('a tool call', () => {
  it('is a stored task, and gives the answer with how it was routed', async () => {
    const { url, agent, provider } = await startWithProvider(() => ({ chunks: ['Hello ', 'there'] }));
    const { call, errors } = await connect(url);
    const { content, structuredContent, isError } = await call('smart-routing', { message: 'Hi', temperature: 0.5 });
    const task = await agent.get(structuredContent.task_id);
    const { routing_explanation, cost_envelope, resilience_trace, policy_verdict } = task.metadata;
    const routing = { routing_explanation, cost_envelope, resilience_trace, policy_verdict };
    const summary = { task_id: task.id, context_id: task.contextId, state: 'completed', ...routing };
    expect([isError, content[0].text, answerOf(task)]).toEqual([false, 'Hello there', 'Hello there']);
    expect(JSON.parse(content[1].text)).toEqual(summary);
    expect(structuredContent).toMatchObject({ ...summary, text: 'Hello there' });
    expect(cost_envelope.actual).toBeGreaterThan(0);
    expect(provider.calls[0]!.body).toMatchObject({ temperature: 0.5 });
    expect(errors).toEqual([]);
  });

  it('remembers earlier calls only within a context', async () => {
    const { url, provider } = await startWithProvider();
    const { call } = await connect(url);
    const { context_id } = (await call('smart-routing', { message: 'First' })).structuredContent;
    await call('smart-routing', { message: 'Second', context_id });
    await call('smart-routing', { message: 'Third', context_id: '', task_id: '' });
    expect(provider.calls.map(({ body }) => JSON.stringify(body).includes('First'))).toEqual([true, true, false]);
  });

  it('carries data and files', async () => {
    const { content, structuredContent } = await (await startSample()).call('sample', { message: 'all' });
    expect(content.slice(0, -1)).toEqual([
      { type: 'text', text: 'So far' },
      { type: 'text', text: '{"rows":2}' },
      { type: 'image', mimeType: 'image/png', data: 'AQID' },
      { type: 'audio', mimeType: 'audio/wav', data: 'AQID' },
      {
        type: 'resource',
        resource: { uri: expect.stringMatching(/\/a%20b\.pdf$/), mimeType: 'application/pdf', blob: '+/8=' },
      },
      { type: 'resource_link', uri: 'https://files.example/x.csv', name: 'x.csv', mimeType: 'text/csv' },
    ]);
    expect(structuredContent).toMatchObject({ pages: 3, data: [{ rows: 2 }] });
  });

  it('is a tool error when its task fails, with the reason before the partial output', async () => {
    const { call, agent } = await startSample();
    const { isError, content, structuredContent } = await call('sample', { message: 'fail' });
    const { status } = await agent.get(structuredContent.task_id);
    expect([isError, structuredContent.state]).toEqual([true, 'failed']);
    expect([content[0].text, content[1].text]).toEqual([status.message.parts[0].text, 'So far']);
  });

  it('is a tool error when the budget refuses it', async () => {
    const { url, provider } = await startWithProvider();
    expect(await (await connect(url)).call('smart-routing', { message: 'Hi', budget: 0 })).toMatchObject({
      isError: true,
      structuredContent: { state: 'rejected', policy_verdict: { allowed: false } },
    });
    expect(provider.calls).toEqual([]);
  });

  it("passes on a skill's question, which only its caller can answer, once, on the same tool", async () => {
    const { call, url } = await startSample();
    const asked = await call('sample', { message: 'ask' });
    expect(asked).toMatchObject({
      isError: false,
      structuredContent: { state: 'input-required', text: 'Which colour?' },
    });
    expect(asked.structuredContent.next).toMatch('task_id');
    const answer = { message: 'red', task_id: asked.structuredContent.task_id };

    const stranger = await connect(url, OTHER_KEY);
    expect((await stranger.call('sample', answer)).content[0].text).toMatch(/not found/i);
    expect((await call('health-report', answer)).content[0].text).toMatch('names a task of the tool sample');
    expect((await call('sample', answer)).structuredContent).toMatchObject({
      task_id: answer.task_id,
      state: 'completed',
      text: 'You chose red',
    });
    expect((await call('sample', answer)).content[0].text).toMatch('takes no more messages');
  });

  it('names a bad argument to the model, and starts no task', async () => {
    const { url, agent } = await startWithProvider();
    const { call } = await connect(url);
    for (const [given, problem] of [
      [{}, 'message is required'],
      [{ message: 5 }, 'message must be a string'],
      [{ message: 'Hi', temperature: 9 }, 'temperature must be a number from 0 to 2'],
      [{ message: 'Hi', task_id: 5 }, 'task_id must be a string of 0 to 256 characters'],
    ] as const) {
      const content = [{ type: 'text', text: `Invalid params: ${problem}` }];
      expect(await call('smart-routing', given)).toEqual({ isError: true, content });
    }
    await expect(call('nothing', { message: 'Hi' })).rejects.toMatchObject({ code: -32602 });
    expect((await agent.result('ListTasks')).tasks).toEqual([]);
  });
});

describe('omniroute_explain_route', () => {
  it("explains the caller's task as the REST route does, and nobody else's", async () => {
    const { url, agent } = await startWithProvider();
    const { call } = await connect(url);
    const requestId = (await call('smart-routing', { message: 'Hi' })).structuredContent.task_id;
    const { structuredContent, content } = await call('omniroute_explain_route', { requestId });
    expect(structuredContent).toMatchObject({ requestId, providerSelected: 'a', modelUsed: 'm' });
    expect(structuredContent).toEqual(await (await agent.fetch(`/api/a2a/tasks/${requestId}/explain`)).json());
    expect(JSON.parse(content[0].text)).toEqual(structuredContent);
    for (const key of [OTHER_KEY, ADMIN_KEY]) {
      const refused = await (await connect(url, key)).call('omniroute_explain_route', { requestId });
      expect(refused).toEqual({
        isError: true,
        content: [{ type: 'text', text: expect.stringMatching(/not found/i) }],
      });
    }
  });

  it('says when there is nothing to explain', async () => {
    const { call } = await startSample();
    const requestId = (await call('sample', { message: 'all' })).structuredContent.task_id;
    expect((await call('omniroute_explain_route', { requestId })).content[0].text).toMatch('no routed call');
    expect((await call('omniroute_explain_route', {})).content[0].text).toMatch('requestId is required');
  });
});
