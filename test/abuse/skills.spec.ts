import { describe, expect, it } from '@jest/globals';
import { statusTextOf } from '../support/agent.js';
import { stateOf } from '../tasks/helpers.js';
import { spawnCapped, UNRULY } from './helpers.js';

describe('a server with an unruly skill', () => {
  it('outlives what the skill throws from a timer, a promise or an abort listener', async () => {
    const server = await spawnCapped({ settings: UNRULY });
    const { agent } = server;
    expect(stateOf(await agent.send('throw null'))).toBe('failed');
    expect(stateOf(await agent.send('throw later'))).toBe('completed');
    await server.printed(/nobody caught it/);
    const { id } = await agent.start('throw on abort');
    expect(stateOf(await agent.result('CancelTask', { id }))).toBe('canceled');
    expect(stateOf(await agent.send('behave'))).toBe('completed');
    expect(await server.kill('SIGTERM')).toBe(0);
  });

  it('ends a loop of output that never yields and ignores its signal', async () => {
    const { agent } = await spawnCapped({ settings: UNRULY });
    expect(statusTextOf(await agent.send('loop'))).toBe('The task grew past 100,000 events');
    expect(stateOf(await agent.send('behave'))).toBe('completed');
  });
});
