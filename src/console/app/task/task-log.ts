import type { Part, Result, StatusEvent, TaskEvent } from '../api/types.js';
import { OPEN_STATES } from '../tasks/task-facts.js';

interface Turn {
  role: string;
  parts: Part[];
}

/** A task as its events tell it. Chunks are merged as they come, so it grows only with the text. */
export class TaskLog {
  readonly turns: Turn[] = [];
  readonly statuses: StatusEvent[] = [];
  result: Result = {};
  options: Record<string, unknown> = {};
  private last = -1;
  private readonly artifacts = new Map<string, Turn>();

  get state(): string {
    return this.statuses.at(-1)?.state ?? 'submitted';
  }

  get open(): boolean {
    return OPEN_STATES.includes(this.state);
  }

  get waiting(): boolean {
    return this.state.endsWith('-required');
  }

  add(event: TaskEvent): void {
    if (event.number <= this.last) return;
    this.last = event.number;
    if (event.type === 'chunk') return this.addChunk(event.artifactId, event.part, event.append);
    this.turns.push(...(event.input?.messages ?? []));
    this.options = { ...this.options, ...event.input?.metadata };
    if (event.type === 'message') return;
    this.statuses.push(event);
    this.result = { ...this.result, ...event.metadata };
    if (event.message && (this.waiting || this.state === 'completed')) this.turns.push(event.message);
  }

  private addChunk(id: string, part: Part, append: boolean): void {
    const turn = this.artifacts.get(id) ?? { role: 'agent', parts: [] };
    if (!this.artifacts.has(id)) this.turns.push(turn);
    this.artifacts.set(id, turn);
    if (!append) turn.parts = [];
    const end = turn.parts.at(-1);
    if (end?.kind === 'text' && part.kind === 'text') end.text += part.text;
    else turn.parts.push(part);
  }
}

export function saidIn(status: StatusEvent | undefined): string {
  return (status?.message?.parts ?? []).flatMap((part) => (part.kind === 'text' ? part.text : [])).join('\n');
}
