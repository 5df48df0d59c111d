import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { Figures, type ModelFigures } from '../../telemetry/figures.js';

export const STEP_MS = 5000;
const KEPT_STEPS = 360;
const NOT_FAILURES = ['stop', 'length', 'content_filter', 'cancelled'];

interface Step {
  at: string;
  completed: number;
  failed: number;
  spend: number;
  streams: number;
  firstTokenMs: number | null;
}

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

/** Reads the counters behind the metrics every few seconds, so that a recent history costs a task nothing. */
@Injectable()
export class Activity implements OnModuleInit, OnModuleDestroy {
  readonly since = new Date().toISOString();
  readonly steps: Step[] = [];
  private before: ReturnType<Activity['totals']>;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly figures: Figures) {
    this.before = this.totals();
  }

  onModuleInit(): void {
    this.timer = setInterval(() => this.endStep(), STEP_MS).unref();
  }

  onModuleDestroy(): void {
    clearInterval(this.timer);
  }

  endStep(): void {
    const now = this.totals();
    const added = (name: keyof typeof now) => now[name] - this.before[name];
    this.steps.push({
      at: new Date().toISOString(),
      completed: added('completed'),
      failed: added('failed'),
      spend: Number(added('spend').toFixed(12)),
      streams: added('streams'),
      firstTokenMs: meanMs(added('waitedSeconds'), added('streams')),
    });
    if (this.steps.length > KEPT_STEPS) this.steps.shift();
    this.before = now;
  }

  firstToken(): { count: number; meanMs: number | null } {
    const { streams, waitedSeconds } = this.totals();
    return { count: streams, meanMs: meanMs(waitedSeconds, streams) };
  }

  /** The commonest first. */
  failures(): { provider: string; model: string; outcome: string; count: number }[] {
    return this.models
      .flatMap(({ provider, model, outcomes }) =>
        Object.entries(outcomes.counts).map(([outcome, count]) => ({ provider, model, outcome, count })),
      )
      .filter(({ outcome }) => !NOT_FAILURES.includes(outcome))
      .sort((a, b) => b.count - a.count);
  }

  private get models(): ModelFigures[] {
    return [...this.figures.models.values()];
  }

  private totals() {
    const { models } = this;
    const ended = (state: string) =>
      sum([...this.figures.skills.values()].map(({ states }) => states.counts[state] ?? 0));
    return {
      completed: ended('completed'),
      failed: ended('failed') + ended('rejected'),
      spend: sum(models.map(({ usd }) => usd)),
      streams: sum(models.map(({ firstToken }) => firstToken.cumulative().at(-1)?.count ?? 0)),
      waitedSeconds: sum(models.map(({ firstToken }) => firstToken.sum)),
    };
  }
}

function meanMs(seconds: number, count: number): number | null {
  return count === 0 ? null : Math.round((seconds / count) * 10_000) / 10;
}
