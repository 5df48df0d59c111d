import { Injectable } from '@nestjs/common';
import { fromUsd } from '../common/money.js';
import type { SkillContext } from '../skills/skill.js';
import { TaskAccount } from './account.js';
import { type CostEnvelope, costEnvelopeOf } from './cost-envelope.js';
import { Ledger } from './ledger.js';

/** Where a run keeps its account. A `WeakMap` would do, but makes each one outlive the young generation. */
const ACCOUNT = Symbol('task account');

type Run = SkillContext & { [ACCOUNT]?: TaskAccount | Promise<TaskAccount> };

/** Gives each run the one account that its provider calls, its remote calls and its children are charged to. */
@Injectable()
export class TaskAccounts {
  constructor(private readonly ledger: Ledger) {}

  of(task: Run): TaskAccount | Promise<TaskAccount> {
    return (task[ACCOUNT] ??= task.resumed || task.parent ? this.load(task) : new TaskAccount(0n));
  }

  /** A parent's account, with the limit that its children must keep. */
  async share(parent: SkillContext): Promise<TaskAccount> {
    const { budget } = parent;
    const account = await this.of(parent);
    account.limit = budget === undefined ? undefined : fromUsd(budget);
    return account;
  }

  /** Brings the task's `cost_envelope` up to date, after spend that was not its own routed call. */
  report(task: Run): void {
    const account = task[ACCOUNT];
    if (!(account instanceof TaskAccount)) return;
    const earlier = task.metadata.cost_envelope as CostEnvelope | undefined;
    task.report({ cost_envelope: costEnvelopeOf(account, earlier?.estimated ?? null) });
  }

  private async load(task: Run): Promise<TaskAccount> {
    const account = new TaskAccount(0n, task.parent && (await this.share(task.parent)));
    // The ledger also knows of calls that a crash kept out of the task's metadata.
    if (task.resumed) Object.assign(account, await this.ledger.spentOn(task.serial));
    return (task[ACCOUNT] = account);
  }
}
