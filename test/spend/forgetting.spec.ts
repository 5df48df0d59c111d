import { afterEach, expect, it, jest } from '@jest/globals';
import type { Caller } from '../../src/auth/caller.js';
import { PromptOverhead } from '../../src/providers/prompt-overhead.js';
import { TaskAccount } from '../../src/spend/account.js';
import { Budgets } from '../../src/spend/budgets.js';
import { startSignalbox } from '../support/signalbox.js';
import { times } from '../tasks/helpers.js';

afterEach(() => void jest.restoreAllMocks());

it('forgets the overhead in a lone bill with time, but not one that two bills show and long prompts hide', () => {
  const [lone, steady] = [new PromptOverhead(16), new PromptOverhead(16)];
  lone.hear(60_000, 59_990);
  times(2, () => steady.hear(510, 500));
  times(50, () => steady.hear(3000, 0));
  expect([lone.tokens, steady.tokens]).toEqual([59_990, 500]);
  jest.spyOn(Date, 'now').mockReturnValue(Date.now() + 11 * 60_000);
  expect([lone.tokens, steady.tokens]).toEqual([16, 500]);
});

it("drops callers' empty accounts, and loses no money by it", async () => {
  const budgets = (await startSignalbox()).app.get(Budgets);
  const callerOf = (id: string) => ({ id, budget: { usd: 1, per: 'month' } }) as Caller;
  const reserve = (owner: string, amount: bigint) =>
    budgets.reserve(callerOf(owner), { task: 1, owner, provider: 'a', model: 'm' }, new TaskAccount(0n), amount);
  const idle = budgets.accountOf('idle');
  budgets.accountOf('spender').charge(5n, Date.now());
  reserve('holder', 7n);
  const open = reserve('calling', 0n);
  times(3000, (index) => budgets.accountOf(`visitor-${index}`));
  open.settle({ inputTokens: 1, outputTokens: 1, cost: 3n, estimated: false });

  expect(budgets.accountOf('idle')).not.toBe(idle);
  const standings = ['spender', 'holder', 'calling'].map((id) => budgets.standing(callerOf(id)));
  expect(standings).toMatchObject([{ spent: 5n }, { held: 7n }, { spent: 3n }]);
});
