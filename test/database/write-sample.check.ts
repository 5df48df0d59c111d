import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { VERSION } from '../../src/common/version.js';
import { backUp } from '../../src/database/backup.js';
import { rest } from '../admin/helpers.js';
import { stored, taskIn } from '../agents/helpers.js';
import { callsOn, MANIFEST, setupFor } from '../conductor/helpers.js';
import { LoopbackHub } from '../conductor/hub.js';
import { allowing, startReceiver } from '../push/receiver.js';
import { Agent, say } from '../support/agent.js';
import { ADMIN_KEY, environment, KEY, providerSettings, startProvider, startSignalbox } from '../support/signalbox.js';
import { answerTo, CENTURY, type Question, SAMPLES, skills } from './sample.js';

const AWKWARD = "NUL \0, half a pair \ud83d, 'quotes' and 汉字";

it('writes the sample database of this version', async () => {
  const provider = await startProvider(({ prompt }) => {
    if (prompt === 'Fail') return { error: { status: 400 } };
    return prompt === 'Hang' ? { chunks: ['Half an answer'], end: 'hang' } : { text: `Heard: ${prompt}` };
  });
  const [hub, receiver] = [await LoopbackHub.start(), await startReceiver()];
  const settings = { tasks: { inputTtl: CENTURY }, ...allowing(receiver) };
  const { url, folder, agent } = await startSignalbox(setupFor(hub, { settings, skills }));
  const admin = async (endpoint: string, body?: object) => {
    const reply = await rest(url)(endpoint, body);
    expect(reply.status).toBeLessThan(300);
    return reply.body;
  };

  await admin('POST /api/admin/providers', providerSettings('stored', provider));
  await admin('POST /api/admin/combos', { id: 'usual', targets: ['stored/m'] });
  const team = await admin('POST /api/admin/keys', { id: 'team', budget: { usd: 5, per: 'month' } });
  const revoked = await admin('POST /api/admin/keys', { id: 'gone' });
  await admin('DELETE /api/admin/keys/gone');

  const firstSend = say(AWKWARD, { combo: 'usual' });
  const teamAgent = new Agent(url, team.secret);
  const { task: first } = await teamAgent.result('SendMessage', firstSend);
  const waiting = await agent.send('First', { skill: 'remember' });
  const hooked = await agent.send('Hooked', { skill: 'remember' });
  await agent.result('CreateTaskPushNotificationConfig', { taskId: hooked.id, url: receiver.url, token: 'hook-token' });
  await agent.result('CancelTask', { id: hooked.id });
  await receiver.heard('canceled');
  const delegated = (await callsOn(url).delegate()).body.task_id;
  hub.end('job-1', 'completed', MANIFEST);
  const ended = [
    await agent.send('Fail'),
    await agent.send('Too dear', { budget: 0 }),
    await agent.send('Ask a child', { skill: 'parent', children: [{ skill: 'smart-routing' }] }),
    await taskIn('COMPLETED', agent, delegated),
  ];

  const questions: Question[] = [
    { key: team.secret, ask: 'GetTask', params: { id: first.id } },
    { key: team.secret, ask: 'ListTasks', params: { contextId: first.contextId } },
    { key: team.secret, ask: `GET /api/a2a/tasks/${first.id}/explain` },
    { key: KEY, ask: 'ListTaskPushNotificationConfigs', params: { taskId: hooked.id } },
    ...[waiting, hooked, ...ended].flatMap(({ id }) => [
      { key: KEY, ask: 'GetTask', params: { id } },
      { key: ADMIN_KEY, ask: `GET /api/a2a/tasks/${id}/events` },
    ]),
    ...['history?state=completed', 'history?skill=conductor'].map((path) => ({
      key: ADMIN_KEY,
      ask: `GET /api/a2a/tasks/${path}`,
    })),
    ...['combos', 'audit', 'decisions', `usage?key=${team.caller}`].map((path) => ({
      key: ADMIN_KEY,
      ask: `GET /api/admin/${path}`,
    })),
  ];
  const interrupted = await agent.stream('SendStreamingMessage', say('Hang'));
  const interruptedId = (await interrupted.next()).result.task.id;
  await stored(folder, 'Half an answer');
  const answers = await Promise.all(
    questions.map(async (question) => ({ ...question, answer: await answerTo(url, question) })),
  );

  const target = join(SAMPLES, VERSION);
  mkdirSync(target);
  await backUp(environment(folder).DATABASE_URL, join(target, 'db.sqlite'));
  const written = {
    answers,
    teamKey: team.secret,
    revokedKey: revoked.secret,
    firstSend,
    firstId: first.id,
    waitingId: waiting.id,
    interruptedId,
  };
  writeFileSync(join(target, 'written.json'), `${JSON.stringify(written)}\n`);
  interrupted.close();
});
