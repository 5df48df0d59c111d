import { describe, expect, it } from '@jest/globals';
import { Agent as Dispatcher, request } from 'undici';
import { askForInput, complete, Skill } from '../../src/index.js';
import { publicLookup } from '../../src/push/address-rules.js';
import { DELIVERY_LIMITS } from '../../src/push/delivery-queue.js';
import { PushDeliveries } from '../../src/push/push-deliveries.js';
import { heldAnswer, sayV03 } from '../rpc/requests.js';
import { answerOf } from '../support/agent.js';
import { spawnSignalbox } from '../support/process.js';
import { cleanUp, providerSettings, startProvider, startSignalbox, startWithProvider } from '../support/signalbox.js';
import { query } from '../support/sql.js';
import { eventually, gate } from '../support/waiting.js';
import { allowing, never, sayWithPush, startReceiver, stateIn, statesIn } from './receiver.js';

const NUMBERS = Array.from({ length: 100 }, (_, index) => `${index} `);

@Skill({ id: 'ask', name: 'Ask', description: 'Asks once', tags: ['test'], examples: ['Hi'] })
class AskSkill {
  run(_request, task) {
    return task.resumed ? complete() : askForInput('Which?');
  }
}

@Skill({ id: 'count', name: 'Count', description: 'Logs each number as an event', tags: ['test'], examples: ['Hi'] })
class CountSkill {
  async run(_request, task) {
    for (const number of NUMBERS) {
      task.emitText(number);
      await task.saveCheckpoint(number);
    }
    return complete({ counted: true });
  }
}

const skills = [AskSkill, CountSkill];
const ASK = { skill: 'ask' };

const failedOn = (app) =>
  eventually(async () => {
    const page = await app.get(PushDeliveries).failed({ size: 10 });
    expect(page.total).toBe(1);
    return page.deliveries[0];
  });

describe('notifications', () => {
  it('come in order, merge text for a receiver that is behind, and repeat unchanged', async () => {
    const finished = gate();
    const receiver = await startReceiver((_hit, count) => finished.opened.then(() => (count === 3 ? 503 : 200)));
    const { agent } = await startSignalbox({ skills, settings: allowing(receiver) });
    const { task } = await agent.result('SendMessage', sayWithPush({ url: receiver.url }, { skill: 'count' }));
    await eventually(async () => expect(stateIn(await agent.get(task.id))).toBe('completed'));
    finished.open();
    await receiver.heard('completed');
    const { hits } = receiver;
    const [refused] = hits.splice(2, 1);
    expect(hits[2]).toEqual(refused);
    const artifacts = hits.flatMap(({ body }) => body.artifactUpdate?.artifact ?? []);
    expect(answerOf({ artifacts })).toBe(NUMBERS.join(''));
    expect(artifacts.length).toBeLessThan(5);
    const sequence = hits.map(({ headers }) => Number(headers['signalbox-sequence']));
    expect(sequence).toEqual([...new Set(sequence)].sort((a, b) => a - b));
    expect(hits.at(-1)!.body.statusUpdate.metadata).toEqual({ counted: true });
  });

  it('show a 0.3 receiver the task as it was, though it has failed since', async () => {
    const failed = gate<number>();
    const receiver = await startReceiver(() => failed.opened);
    const { agent } = await startWithProvider(() => ({ error: { status: 400 } }), { settings: allowing(receiver) });
    const configuration = { blocking: false, pushNotificationConfig: { url: receiver.url } };
    const sent = await agent.result('message/send', { ...sayV03('Hi'), configuration });
    await eventually(async () => expect(stateIn(await agent.get(sent.id))).toBe('failed'));
    failed.open(200);
    await receiver.heard('failed');
    expect(statesIn(receiver.hits)).toEqual(['submitted', 'working', 'failed']);
    expect(receiver.hits[0]!.body).toEqual(sent);
    expect(receiver.hits[2]!.body).toEqual(await agent.result('tasks/get', { id: sent.id }));
  });

  it('survive kill -9 between retries, with their credentials', async () => {
    let up = false;
    const receiver = await startReceiver(({ headers }) =>
      headers.authorization !== 'Bearer sesame' ? 401 : up ? 200 : 503,
    );
    const settings = { providers: [providerSettings('a', await startProvider())], ...allowing(receiver) };
    const first = await spawnSignalbox({ settings });
    const config = { url: receiver.url, authentication: { scheme: 'Bearer', credentials: 'sesame' } };
    const { task } = await first.agent.result('SendMessage', sayWithPush(config));
    await eventually(async () => expect(stateIn(await first.agent.get(task.id))).toBe('completed'));
    await receiver.got(2);
    await first.crash();
    up = true;
    expect(new Set(statesIn(receiver.hits))).toEqual(new Set(['submitted']));
    await spawnSignalbox({ settings, folder: first.folder });
    await receiver.heard('completed');
    expect(receiver.hits.at(-1)!.headers.authorization).toBe('Bearer sesame');
  }, 60_000);

  it('go on after a restart for a waiting task, and start with a follow-up that brings a config', async () => {
    const [early, late] = [await startReceiver(), await startReceiver()];
    const setup = { skills, settings: allowing(early, late) };
    const first = await startSignalbox(setup);
    const { task } = await first.agent.result('SendMessage', sayWithPush({ url: early.url }, ASK));
    await early.heard('input-required');
    await first.close();
    const { agent } = await startSignalbox({ ...setup, folder: first.folder });
    await agent.result('SendMessage', sayWithPush({ url: late.url }, ASK, { taskId: task.id }));
    await Promise.all([early.heard('completed'), late.heard('completed')]);
    expect(statesIn(late.hits)).toEqual(['working', 'completed']);
  });

  it('agree with get, cancel and the stream when a cancel races the end', async () => {
    const receiver = await startReceiver();
    let answer = heldAnswer();
    const { agent } = await startWithProvider(() => answer.script(), { settings: allowing(receiver) });
    for (let round = 0; round < 200; round++) {
      answer = heldAnswer();
      const stream = await agent.stream('SendStreamingMessage', sayWithPush({ url: `${receiver.url}/${round}` }));
      const { id } = (await stream.next()).result.task;
      await stream.until(({ result }) => result.artifactUpdate);
      // The two sides start in either order, and some turns of the event loop apart.
      if (round % 2) answer.release();
      for (let turn = 0; turn < round % 10; turn++) await new Promise(setImmediate);
      const cancel = agent.call('CancelTask', { id });
      answer.release();
      const { error } = await cancel;
      expect([undefined, -32002]).toContain(error?.code);
      const state = error ? 'completed' : 'canceled';
      expect(stateIn((await stream.all()).at(-1).result)).toBe(state);
      expect(stateIn(await agent.get(id))).toBe(state);
      const heard = () => statesIn(receiver.hits.filter(({ path }) => path === `/hook/${round}`));
      await eventually(() => expect(heard()).toEqual(['submitted', 'working', state]));
    }
  }, 120_000);

  it('stop at a delete, even one under way', async () => {
    const [deleted, kept] = [await startReceiver(never), await startReceiver()];
    const { agent } = await startSignalbox({
      skills,
      settings: { push: { ...allowing(deleted, kept).push, timeout: '5m' } },
    });
    const { id: taskId } = await agent.send('Hi', ASK);
    await agent.result('CreateTaskPushNotificationConfig', { taskId, id: 'gone', url: deleted.url });
    await agent.result('CreateTaskPushNotificationConfig', { taskId, url: kept.url });
    await deleted.got(1);
    await agent.result('DeleteTaskPushNotificationConfig', { taskId, id: 'gone' });
    await eventually(() => expect(deleted.hits[0]!.over).toBe(true));
    await agent.send('That', ASK, { taskId });
    await kept.heard('completed');
    expect(deleted.hits).toHaveLength(1);
  });

  it('reach one receiver while another holds all its connections', async () => {
    const [slow, quick] = [await startReceiver(never), await startReceiver()];
    const { agent } = await startSignalbox({
      skills,
      settings: { push: { ...allowing(slow, quick).push, timeout: '5m' } },
    });
    await Promise.all(
      Array.from({ length: 40 }, () => agent.result('SendMessage', sayWithPush({ url: slow.url }, ASK))),
    );
    await slow.got(DELIVERY_LIMITS.perOrigin);
    await agent.result('SendMessage', sayWithPush({ url: quick.url }, ASK));
    await quick.heard('input-required');
    expect(slow.hits).toHaveLength(DELIVERY_LIMITS.perOrigin);
  });

  it('are kept as failed when the time for retries is up, and go on when an operator retries', async () => {
    let up = false;
    const receiver = await startReceiver(() => (up ? 200 : never()));
    const push = { allow: [receiver.host], timeout: '300ms', retryFor: '1ms' };
    const { agent, app } = await startSignalbox({ skills, settings: { push } });
    const { task } = await agent.result('SendMessage', sayWithPush({ id: 'c', url: receiver.url }, ASK));
    const failed = await failedOn(app);
    expect(failed).toMatchObject({
      taskId: task.id,
      configId: 'c',
      receiver: `http://${receiver.host}`,
      attempts: 2,
      lastError: 'No answer within 300 ms',
    });
    up = true;
    const deliveries = app.get(PushDeliveries);
    expect(await deliveries.retry(failed.id)).toBe(true);
    await receiver.heard('input-required');
    expect(await deliveries.retry(failed.id)).toBe(false);
    expect(await deliveries.failed({ size: 10 })).toEqual({ deliveries: [], total: 0 });
  });
});

describe('a receiver on loopback', () => {
  it('is refused inline and by the config method unless it is listed', async () => {
    const { url, hits } = await startReceiver();
    const { agent, folder } = await startSignalbox({ skills });
    const { id: taskId } = await agent.send('Hi', ASK);
    for (const [method, params] of [
      ['SendMessage', sayWithPush({ url }, ASK)],
      ['SendStreamingMessage', sayWithPush({ url }, ASK)],
      ['CreateTaskPushNotificationConfig', { taskId, url }],
      ['message/send', { ...sayV03('Hi', ASK), configuration: { pushNotificationConfig: { url } } }],
      ['tasks/pushNotificationConfig/set', { taskId, pushNotificationConfig: { url } }],
    ]) {
      expect((await agent.call(method, params)).error).toMatchObject({
        code: -32602,
        message: expect.stringContaining('push.allow'),
      });
    }
    expect(await query(folder, 'SELECT id FROM push_configs')).toEqual([]);
    expect(hits).toEqual([]);
  });

  it('gets nothing by way of a redirect', async () => {
    const second = await startReceiver();
    const first = await startReceiver(() => 307, { location: second.url });
    const { agent, app } = await startSignalbox({
      skills,
      settings: { push: { allow: [first.host], retryFor: '1ms' } },
    });
    await agent.result('SendMessage', sayWithPush({ url: first.url }, ASK));
    expect((await failedOn(app)).lastError).toBe('The receiver answered HTTP 307');
    expect(second.hits).toEqual([]);
  });

  it('gets nothing more once it is off the list', async () => {
    const receiver = await startReceiver();
    const first = await startSignalbox({ skills, settings: allowing(receiver) });
    const { task } = await first.agent.result('SendMessage', sayWithPush({ url: receiver.url }, ASK));
    await receiver.heard('input-required');
    await first.close();
    const { agent, app } = await startSignalbox({
      skills,
      settings: { push: { retryFor: '1ms' } },
      folder: first.folder,
    });
    await agent.send('That', ASK, { taskId: task.id });
    expect((await failedOn(app)).lastError).toMatch(/push.allow/);
    expect(receiver.hits).toHaveLength(3);
  });

  it('cannot be connected to by name through the checking lookup', async () => {
    const { port, hits } = await startReceiver();
    const dispatcher = new Dispatcher({ connect: { lookup: publicLookup() } });
    cleanUp(() => dispatcher.destroy());
    await expect(request(`http://localhost:${port}`, { method: 'POST', body: '{}', dispatcher })).rejects.toThrow(
      /resolves to is a private/,
    );
    expect(hits).toEqual([]);
  });
});
