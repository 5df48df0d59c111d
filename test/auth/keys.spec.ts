import { describe, expect, it } from '@jest/globals';
import { sayOmniRoute, sayV03 } from '../rpc/requests.js';
import { Agent, say } from '../support/agent.js';
import { ADMIN_KEY, KEY, OTHER_KEY, startSignalbox, startWithProvider } from '../support/signalbox.js';

const statusWith = async (url, key) => (await new Agent(url, key).call('ListTasks')).status;

describe('keys', () => {
  it('come from the environment and the file', async () => {
    const { url } = await startSignalbox();
    for (const key of [KEY, ADMIN_KEY, OTHER_KEY]) expect(await statusWith(url, key)).toBe(200);
    expect((await new Agent(url).call('ListTasks', {}, { authorization: `bearer ${KEY}` })).status).toBe(200);
  });

  it('are demanded with 401 in every dialect, and never repeated', async () => {
    const { url, provider } = await startWithProvider();
    for (const authorization of [
      undefined,
      'Bearer',
      `Bearer ${KEY}x`,
      `Bearer ${KEY.slice(0, -1)}`,
      `Basic ${KEY}`,
      KEY,
    ]) {
      for (const [method, params] of [
        ['SendMessage', say('Hi')],
        ['message/stream', sayV03('Hi')],
        ['message/send', sayOmniRoute('Hi')],
      ]) {
        const response = await new Agent(url).post(method, params, authorization ? { authorization } : {});
        const body = await response.text();
        expect([response.status, response.headers.get('www-authenticate')]).toEqual([401, 'Bearer realm="signalbox"']);
        expect(JSON.parse(body)).toMatchObject({
          id: null,
          error: { code: -32600, message: expect.stringMatching(/^Unauthorized/) },
        });
        expect(body).not.toContain(KEY.slice(0, -1));
      }
    }
    expect(provider.callCount).toBe(0);
  });

  it('keep their tasks when the secret changes, and share none with a file key of the same id', async () => {
    const first = await startWithProvider();
    const { id } = await first.agent.send('Hi');
    await first.close();
    const { url, other } = await startSignalbox({
      folder: first.folder,
      env: { SIGNALBOX_API_KEY: undefined, OMNIROUTE_API_KEY: 'the-new-secret' },
      settings: { keys: [{ id: 'agent', secret: OTHER_KEY }] },
    });
    expect((await new Agent(url, 'the-new-secret').get(id)).id).toBe(id);
    expect(await statusWith(url, KEY)).toBe(401);
    expect((await other.call('GetTask', { id })).error.code).toBe(-32001);
  });

  it.each([
    ['the agent key in the environment', (secret) => ({ env: { SIGNALBOX_API_KEY: secret } })],
    ['the key copy in the file', (secret) => ({ settings: { keys: [{ id: 'copy', secret }] } })],
  ])(
    'stop the start if %s has the secret of an issued key, which would outlive its revocation',
    async (name, setup) => {
      const first = await startSignalbox();
      const admin = new Agent(first.url, ADMIN_KEY);
      const issued = await admin.fetch('/api/admin/keys', { method: 'POST', body: '{"id":"team"}' });
      const { secret }: any = await issued.json();
      await admin.fetch('/api/admin/keys/team', { method: 'DELETE' });
      await first.close();
      const restarted = startSignalbox({ folder: first.folder, ...setup(secret) }).then(({ url }) =>
        statusWith(url, secret),
      );
      await expect(restarted).rejects.toThrow(`The issued key team has the same secret as ${name}`);
    },
  );
});
