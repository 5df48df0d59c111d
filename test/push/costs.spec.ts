import { expect, it, jest } from '@jest/globals';
import { complete } from '../../src/index.js';
import { DELIVERY_LIMITS } from '../../src/push/delivery-queue.js';
import { TaskStore } from '../../src/tasks/store/task-store.js';
import { sayV03 } from '../rpc/requests.js';
import { startSignalbox } from '../support/signalbox.js';
import { eventually, gate } from '../support/waiting.js';
import { skill, startPuppet, times } from '../tasks/helpers.js';
import { allowing, never, sayWithPush, startReceiver, stateIn, statesIn } from './receiver.js';

const done = { skills: [skill('done', () => complete())] };

it('a 0.3 receiver that is behind gets the last of a series of progress reports, and each change of state', async () => {
  const finished = gate<number>();
  const receiver = await startReceiver(() => finished.opened);
  const { agent, turn } = await startPuppet({ settings: allowing(receiver) });
  const configuration = { blocking: false, pushNotificationConfig: { url: receiver.url } };
  const { id } = await agent.result('message/send', { ...sayV03('Hi'), configuration });
  const { task, finish } = await turn('Hi');
  for (let step = 1; step <= 50; step++) task.progress(`Step ${step}`);
  finish(complete());
  await eventually(async () => expect(stateIn(await agent.get(id))).toBe('completed'));
  finished.open(200);
  await receiver.heard('completed');
  expect(statesIn(receiver.hits)).toEqual(['submitted', 'working', 'completed']);
  expect(receiver.hits[1]!.body.status.message.parts[0].text).toBe('Step 50');
});

it("calls about configs do not read the task's log", async () => {
  const receiver = await startReceiver();
  const { agent, app } = await startSignalbox({ ...done, settings: allowing(receiver) });
  const { id: taskId } = await agent.send('Hi', { skill: 'done' });
  const load = jest.spyOn(app.get(TaskStore), 'load');
  await agent.result('CreateTaskPushNotificationConfig', { taskId, id: 'hook', url: receiver.url });
  await receiver.heard('completed');
  expect((await agent.result('ListTaskPushNotificationConfigs', { taskId })).configs).toHaveLength(1);
  await agent.result('DeleteTaskPushNotificationConfig', { taskId, id: 'hook' });
  expect(load).not.toHaveBeenCalled();
});

it("one caller's hanging receivers take only its own places, after a restart too", async () => {
  const { perCaller, perOrigin } = DELIVERY_LIMITS;
  const slow = await Promise.all(times(perCaller / perOrigin + 1, () => startReceiver(never)));
  const quick = await startReceiver();
  const setup = { ...done, settings: { push: { ...allowing(quick, ...slow).push, timeout: '5m' } } };
  const send = (agent, { url }) => agent.result('SendMessage', sayWithPush({ url }, { skill: 'done' }));
  const open = () => slow.flatMap(({ hits }) => hits.filter(({ over }) => !over)).length;
  const expectRoomFor = async (other) => {
    await eventually(() => expect(open()).toBeGreaterThanOrEqual(perCaller));
    quick.hits.length = 0;
    await send(other, quick);
    await quick.heard('completed');
    expect(open()).toBe(perCaller);
  };
  const first = await startSignalbox(setup);
  for (const receiver of slow) await Promise.all(times(perOrigin, () => send(first.agent, receiver)));
  await expectRoomFor(first.other);
  await first.close();
  await eventually(() => expect(open()).toBe(0));
  await expectRoomFor((await startSignalbox({ ...setup, folder: first.folder })).other);
});
