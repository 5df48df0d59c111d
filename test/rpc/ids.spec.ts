import { expect, it } from '@jest/globals';
import { startSignalbox } from '../support/signalbox.js';

it('an id comes back as it was sent, or the call is refused', async () => {
  const { agent } = await startSignalbox();
  const call = async (id: string) => {
    const body = `{"jsonrpc":"2.0","id":${id},"method":"ListTasks"}`;
    return (await agent.fetch('/a2a', { method: 'POST', body })).text();
  };
  for (const id of ['9007199254740991', '-9007199254740991', '1.5', `"${'x'.repeat(1000)}"`])
    expect(await call(id)).toContain(`"id":${id},"result"`);
  for (const id of ['9007199254740993', '-9007199254740993', '1e999', `"${'x'.repeat(1001)}"`])
    expect(JSON.parse(await call(id))).toMatchObject({ id: null, error: { code: -32600 } });
});
