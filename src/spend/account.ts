import { DAY_MS, dayOf, firstDayOfMonth } from '../common/calendar.js';
import { fromUsd, type Money } from '../common/money.js';
import type { BudgetSettings } from '../config/access-settings.js';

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
  charge(cost: Money, at: number): void;
}

/** A task's spend over all its calls. */
export class TaskAccount implements Account {
  held = 0n;
  private waiting: (() => void)[] | undefined;

  constructor(public spent: Money) {}

  charge(cost: Money): void {
    this.spent += cost;
    this.waiting?.splice(0).forEach((wake) => queueMicrotask(wake));
  }

  /** Calls back once, when one of the task's calls has given up what it held. */
  afterNextSettlement(wake: () => void): void {
    (this.waiting ??= []).push(wake);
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
    const resetAt = (per === 'day' ? this.day + 1 : this.nextMonth) * DAY_MS;
    return { limit: fromUsd(usd), spent: this.spent[per], held: this.held + this.heldElsewhere, resetAt };
  }

  /** Never backwards, so a clock that is set back gives no money back. */
  private rollTo(day: number): void {
    if (day <= this.day) return;
    this.day = day;
    this.spent.day = 0n;
    if (day < this.nextMonth) return;
    this.nextMonth = firstDayOfMonth(day, 1);
    this.spent.month = 0n;
  }
}
