import { expect, it } from '@jest/globals';
import { Locks } from '../../src/cluster/locks.js';

it('changes give up on a lock whose holder is stuck, and go on once it is released', async () => {
  const locks = new Locks(undefined, 50);
  const stuck = await locks.tryLock('keys');
  const change = () => locks.inTurn('keys', () => Promise.resolve('changed'));
  await expect(change()).rejects.toMatchObject({ kind: 'unavailable' });
  await stuck!.release();
  expect(await change()).toBe('changed');
});
