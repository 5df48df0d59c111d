import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { fromUsd } from '../../common/money.js';
import type { AgentSettings } from '../../config/agent-settings.js';
import { ignoreConflict, StorageUnavailable, WriteConflict } from '../../database/write.js';
import { Allowance } from '../../routing/allowance.js';
import { SkillError } from '../../skills/outcome.js';
import type { SkillContext } from '../../skills/skill.js';
import { Budgets } from '../../spend/budgets.js';
import type { Charged } from '../../spend/charges.js';
import { TaskAccounts } from '../../spend/task-accounts.js';
import { type RemoteCall, RemoteCalls } from './remote-calls.js';
import { Tab } from './tab.js';

/** Other nodes can keep getting to the last of a budget first. */
const MOST_TRIES = 8;

const RETRY_DELAY = 500;

/** Reserves what an agent is allowed, and charges what it used. */
@Injectable()
export class RemoteSpend {
  constructor(
    private readonly accounts: TaskAccounts,
    private readonly budgets: Budgets,
    private readonly calls: RemoteCalls,
  ) {}

  /** Stores the call with its reservation. Rejects the task if no money is left. */
  async reserve(task: SkillContext, agent: AgentSettings, draft: RemoteCall): Promise<Tab> {
    const account = await this.accounts.of(task);
    const most = agent.budget === undefined ? undefined : fromUsd(agent.budget);
    for (let tries = 0; tries < MOST_TRIES;) {
      await this.budgets.refresh(task.caller);
      if (task.aborted) throw new SkillError('The task ended before the agent was called');
      // Nothing is awaited between reading the budgets and reserving against them.
      const allowance = Allowance.of(task.budget, account, this.budgets.standing(task.caller));
      const sum = allowance ? allowance.lumpSum(most) : most;
      if (sum === 'over_budget')
        throw new SkillError(`The call does not fit in ${allowance?.describe() ?? ''}`, 'rejected');
      if (sum === 'budget_held') {
        if (account.root.held === 0n) break;
        await new Promise<void>((wake) => account.afterNextSettlement(wake));
        continue;
      }
      const tab = new Tab({ ...draft, reserved: sum?.toString() }, account);
      try {
        await this.calls.open(tab.call, task.caller);
        return tab;
      } catch (error) {
        tab.close(undefined);
        if (!(error instanceof WriteConflict)) throw error;
        tries++;
      }
    }
    task.report({ retry_after_ms: 1000 });
    throw new SkillError("Running calls hold the rest of the key's budget", 'rejected');
  }

  /** Takes up a call that was stored before a restart. */
  async resume(task: SkillContext, call: RemoteCall): Promise<Tab> {
    const account = await this.accounts.of(task);
    // The ledger counted the open reservation as spent.
    if (!call.settled) for (const each of account.lineage()) each.spent -= BigInt(call.reserved ?? 0);
    return new Tab(call, account);
  }

  async settle(task: SkillContext, tab: Tab, bill: Charged | undefined): Promise<void> {
    if (tab.call.settled) return;
    await untilStored(task, () => this.calls.settle(tab.call, bill)).catch(ignoreConflict);
    tab.close(bill);
  }

  report(task: SkillContext): void {
    this.accounts.report(task);
  }
}

/** Paid work must not be lost to an outage of the database. */
export async function untilStored(task: SkillContext, write: () => Promise<void>): Promise<void> {
  for (; ; await sleep(RETRY_DELAY)) {
    try {
      return await write();
    } catch (error) {
      if (!(error instanceof StorageUnavailable) || task.aborted) throw error;
    }
  }
}
