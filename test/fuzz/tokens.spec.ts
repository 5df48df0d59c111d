import { describe, expect, it, jest } from '@jest/globals';
import fc from 'fast-check';
import { CompactSign } from 'jose';
import { Log } from '../../src/telemetry/log.js';
import { rest } from '../admin/helpers.js';
import { startIssuer } from '../auth/issuer.js';
import { answerOf, EventStream, say } from '../support/agent.js';
import { callHttp } from '../support/doors.js';
import { startWithProvider } from '../support/signalbox.js';
import { statesIn } from '../tasks/helpers.js';
import { fuzz, inHeader, mutated, mutatedText, SIGNS_OF_A_BUG } from './mutations.js';

const ANSWER = ['one ', 'two 😀 ', 'three'];

async function start(settings = {}) {
  const server = await startWithProvider(() => ({ chunks: ANSWER }), { settings });
  const logged = jest.spyOn(server.app.get(Log), 'error');
  async function statusOf(path: string, headers = {}) {
    const { status, body } = await callHttp(server.url, { method: 'GET', path, headers });
    expect(body).not.toMatch(SIGNS_OF_A_BUG);
    expect(logged.mock.calls).toEqual([]);
    return status;
  }
  return { ...server, statusOf };
}

describe('a damaged', () => {
  it('set of signed claims is let in or refused', async () => {
    const issuer = await startIssuer();
    const rules = [
      { claim: 'realm.roles', value: 'staff' },
      { claim: 'scope', value: 'tasks' },
    ];
    const { statusOf } = await start(issuer.settings({ rules, requireRule: true }));
    const statusWith = async (claims: unknown) => {
      const { kid, privateKey } = issuer.key;
      const token = await new CompactSign(Buffer.from(JSON.stringify(claims)))
        .setProtectedHeader({ alg: 'ES256', kid })
        .sign(privateKey);
      return statusOf('/api/a2a/tasks', { authorization: `Bearer ${token}` });
    };
    const claims = issuer.claims({ exp: 4e9, nbf: 1, realm: { roles: ['guest'] }, scope: 'read tasks' });
    expect(await statusWith(claims)).toBe(200);
    await fuzz(mutated(claims), 80, async (changed) => expect([200, 401, 403]).toContain(await statusWith(changed)));
  });

  it('ticket lets nobody in', async () => {
    const { url, statusOf } = await start();
    const { ticket } = (await rest(url)('POST /api/a2a', { jsonrpc: '2.0', id: 1, method: 'ticket.create' })).body
      .result;
    const statusWith = (text: string) =>
      statusOf(`/api/a2a?${new URLSearchParams({ method: 'task.create', message: 'Hi', ticket: text }).toString()}`, {
        accept: 'text/event-stream',
      });
    expect(await statusWith(ticket)).toBe(200);
    const sameBytes = (text: string) => Buffer.from(text, 'base64url').equals(Buffer.from(ticket, 'base64url'));
    await fuzz(
      mutatedText(ticket).filter((text) => !sameBytes(text)),
      60,
      async (text) => expect(await statusWith(text)).toBe(401),
    );
  });

  it('cursor gives a page, or an error that names it', async () => {
    const { agent } = await start();
    await Promise.all([agent.send('one'), agent.send('two')]);
    const { nextPageToken } = await agent.result('ListTasks', { pageSize: 1 });
    await fuzz(mutatedText(Buffer.from(nextPageToken, 'base64url').toString()), 80, async (text) => {
      const { error } = await agent.call('ListTasks', { pageToken: Buffer.from(text).toString('base64url') });
      if (error) expect(error).toMatchObject({ code: -32602, message: expect.stringContaining('pageToken') });
    });
  });

  it('event id is refused, or resumes with the rest of the answer and its end', async () => {
    const { agent } = await start();
    const events = await (await agent.stream('SendStreamingMessage', say('Hi'))).all();
    const { id } = events[0].result.task;
    const ids = fc.oneof(
      mutatedText(events[2].eventId).map(inHeader),
      fc.tuple(fc.nat(6), fc.nat(20)).map((place) => place.join('.')),
    );
    await fuzz(ids, 80, async (eventId) => {
      const response = await agent.post('SubscribeToTask', { id }, { 'last-event-id': eventId });
      if (response.headers.get('content-type')?.includes('json'))
        return expect([-32602, -32004]).toContain(((await response.json()) as any).error.code);
      const resumed = await new EventStream(response).all();
      const text = resumed
        .map(({ result }) => answerOf({ artifacts: [result.artifactUpdate?.artifact ?? { parts: [] }] }))
        .join('');
      expect(ANSWER.join('').endsWith(text)).toBe(true);
      expect(statesIn(resumed).at(-1) ?? 'completed').toBe('completed');
    });
  });
});
