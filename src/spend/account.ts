import { dayOf, firstDayOfMonth } from '../common/calendar.js';
import { fromUsd, type Money } from '../common/money.js';
import { DAY } from '../common/time-units.js';
import type { BudgetSettings } from '../config/access-settings.js';
import type { Charged } from './charges.js';

export interface BudgetStanding {
  limit: Money;
  spent: Money;
  /** Reserved by calls that are under way. */
  held: Money;
  resetAt: number;
}

/** What the database says of a caller. */
export interface AccountFigures {
  day: Money;
  month: Money;
  /** Reserved on other nodes. */
  elsewhere: Money;
}

/** Something that calls are reserved against and charged to. */
export interface Account {
  held: Money;
  charge(cost: Money, at: number, bill?: Charged): void;
}

/** A task's spend over all its calls, and those of its children. */
export class TaskAccount implements Account {
  held = 0n;
  /** The budget that its children must keep, once it has any. */
  limit: Money | undefined;
  /** Some call's cost is unknown, and is not in `spent`. */
  unpriced = false;
  /** Some of `spent` is an estimate. */
  estimated = false;
  private waiting: (() => void)[] | undefined;

  constructor(
    public spent: Money,
    readonly parent?: TaskAccount,
  ) {}

  /** It holds all that the task's family holds. */
  get root(): TaskAccount {
    return this.parent?.root ?? this;
  }

  /** This account and its ancestors', all of which a call counts in. */
  lineage(): TaskAccount[] {
    return [this, ...(this.parent?.lineage() ?? [])];
  }

  charge(cost: Money, _at?: number, bill?: Charged): void {
    this.spent += cost;
    if (bill?.cost === null) this.unpriced = true;
    if (bill?.estimated) this.estimated = true;
    this.waiting?.splice(0).forEach((wake) => queueMicrotask(wake));
  }

  /** Calls back once, when one of the family's calls has given up what it held. */
  afterNextSettlement(wake: () => void): void {
    (this.root.waiting ??= []).push(wake);
  }
}

/** A caller's spend in the current UTC day and month. */
export class CallerAccount implements Account {
  held = 0n;
  private heldElsewhere = 0n;
  private day = 0;
  private nextMonth = 0;
  private readonly spent = { day: 0n, month: 0n };

  charge(cost: Money, at: number): void {
    this.rollTo(dayOf(at));
    this.spent.day += cost;
    this.spent.month += cost;
  }

  adopt(today: number, { day, month, elsewhere }: AccountFigures): void {
    this.rollTo(today);
    if (today === this.day) Object.assign(this.spent, { day, month });
    this.heldElsewhere = elsewhere;
  }

  standing({ usd, per }: BudgetSettings, now: number): BudgetStanding {
    this.rollTo(dayOf(now));
    const resetAt = (per === 'day' ? this.day + 1 : this.nextMonth) * DAY;
    return { limit: fromUsd(usd), spent: this.spent[per], held: this.held + this.heldElsewhere, resetAt };
  }

  /** A clock that is set back gives no money back. If it was days ahead, the window ends by the corrected calendar. */
  private rollTo(day: number): void {
    if (day < this.day - 1) {
      this.day = day;
      this.nextMonth = firstDayOfMonth(day, 1);
    }
    if (day <= this.day) return;
    this.day = day;
    this.spent.day = 0n;
    if (day < this.nextMonth) return;
    this.nextMonth = firstDayOfMonth(day, 1);
    this.spent.month = 0n;
  }
}
