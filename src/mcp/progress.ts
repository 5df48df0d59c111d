import { textOf } from '../skills/message.js';
import type { TaskUpdate } from '../tasks/task-update.js';

/** Output comes a word at a time, and MCP asks for a limit on notifications. */
const OUTPUT_REPORT_EVERY = 1000;

interface ProgressReport {
  progress: number;
  message: string;
  _meta: { 'signalbox/task_id': string };
}

/** Turns one call's task updates into progress. Nothing says how much work is left, so it counts its own reports. */
export class Progress {
  private last: ProgressReport | undefined;
  private characters = 0;
  private outputReportedAt = -Infinity;

  constructor(private readonly send: (report: ProgressReport) => void) {}

  hear(update: TaskUpdate): void {
    const message = this.messageOf(update);
    if (message) this.report({ message, _meta: { 'signalbox/task_id': update.task.id } });
  }

  /** Keeps a client that waits for as long as there is progress from giving up on a quiet task. */
  repeat(): void {
    if (this.last) this.report(this.last);
  }

  private report(report: Omit<ProgressReport, 'progress'>): void {
    this.last = { ...report, progress: (this.last?.progress ?? 0) + 1 };
    this.send(this.last);
  }

  private messageOf(update: TaskUpdate): string | undefined {
    if (update.type === 'snapshot') return `Working on task ${update.task.id}`;
    if (update.type === 'status' && !update.final) return textOf(update.status.message?.parts ?? []);
    if (update.type !== 'chunk' || update.chunk.part.kind !== 'text') return undefined;
    this.characters += update.chunk.part.text.length;
    const now = performance.now();
    if (now - this.outputReportedAt < OUTPUT_REPORT_EVERY) return undefined;
    this.outputReportedAt = now;
    return `${this.characters} characters so far`;
  }
}
