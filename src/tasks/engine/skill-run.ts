import { randomUUID } from 'node:crypto';
import type { Caller } from '../../auth/caller.js';
import { invalidParams } from '../../common/errors.js';
import { copyJson, type JsonObject } from '../../common/json.js';
import { usdBudget } from '../../common/money.js';
import type { ChildRequest, ChildResult } from '../../skills/child.js';
import { accepts } from '../../skills/media-types.js';
import { type Artifact, copyPart, type FilePart, type Message, type Part } from '../../skills/message.js';
import type { SkillOutcome } from '../../skills/outcome.js';
import type { ChunkOptions, RelatedTask, SkillContext } from '../../skills/skill.js';
import type { Trail } from '../../telemetry/trail.js';
import type { RelatedTasks } from '../store/related-tasks.js';
import { historyOf, metadataOf, requestMetadataOf } from '../task.js';
import type { StatusDetails, TaskJournal } from './task-journal.js';

/** Runs child tasks. */
export interface Family {
  start(parent: SkillRun, request: ChildRequest): Promise<ChildResult>;
  /** Ties a run that is about to begin to its parent's. It cancels the child if that one is over. */
  adopt(parent: SkillContext, child: SkillRun): void;
}

export interface RunSettings {
  caller: Caller;
  blocking: boolean;
  resumed: boolean;
  turn: number;
  options: { budget?: unknown };
  parent: SkillContext | undefined;
  family: Family;
  ttl: number;
  /** The artifact of chunks that name none. It is the same when the turn is run again. */
  artifactId: string;
  acceptedOutputModes: string[] | undefined;
  /** The context began with this task, so there is no conversation to look for. */
  opensContext: boolean | undefined;
  related: RelatedTasks;
  trail: Trail;
  /** Ends the task as failed. */
  fail: (reason: string) => void;
}

/** Of the event loop. */
const MOST_DROPPED_IN_A_TURN = 100_000;

const NO_TASKS = Promise.resolve(Object.freeze([]));

/** One run of a skill: turns what the skill does into events in the task's journal. */
export class SkillRun implements SkillContext {
  readonly id: string;
  readonly serial: number;
  readonly contextId: string;
  readonly caller: Caller;
  readonly blocking: boolean;
  readonly resumed: boolean;
  aborted = false;
  endedAs: string | undefined;

  private activeAt = Date.now();
  private droppedInTurn = 0;
  private unstoredMetadata: JsonObject | undefined;
  /** Made on demand: most runs never need one, and it costs more than the rest of the run's set-up. */
  private controller: AbortController | undefined;
  private readonly waits = new Set<() => void>();
  /** The last chunk of each artifact that this run has written to. */
  private readonly written = new Map<string, { whole: boolean; mediaType?: string }>();

  constructor(
    readonly journal: TaskJournal,
    private readonly settings: RunSettings,
  ) {
    this.id = journal.record.id;
    this.serial = journal.record.serial;
    this.contextId = journal.record.contextId;
    this.caller = settings.caller;
    this.blocking = settings.blocking;
    this.resumed = settings.resumed;
  }

  get trail(): Trail {
    return this.settings.trail;
  }

  get turn(): number {
    return this.settings.turn;
  }

  get parent(): SkillContext | undefined {
    return this.settings.parent;
  }

  /** A skill need not declare the option for its children to be bound by it. */
  get budget(): number | undefined {
    const budget = this.settings.options.budget ?? requestMetadataOf(this.journal.events).budget ?? undefined;
    if (budget === undefined || usdBudget.test(budget)) return budget as number | undefined;
    throw invalidParams('params.metadata.budget', `must be ${usdBudget.expected}`);
  }

  get artifacts(): Artifact[] {
    return this.journal.snapshot(this.journal.events.length).artifacts;
  }

  get history(): Message[] {
    return historyOf(this.journal.events);
  }

  get metadata(): JsonObject {
    return { ...metadataOf(this.journal.events), ...this.unstoredMetadata };
  }

  get checkpoint(): unknown {
    return this.journal.record.checkpoint;
  }

  get signal(): AbortSignal {
    this.controller ??= new AbortController();
    if (this.aborted) this.controller.abort();
    return this.controller.signal;
  }

  conversation(): Promise<readonly RelatedTask[]> {
    return this.settings.opensContext ? NO_TASKS : this.settings.related.before(this.journal.record);
  }

  references(): Promise<readonly RelatedTask[]> {
    const naming = this.history.filter(({ referenceTaskIds }) => referenceTaskIds);
    if (naming.length === 0) return NO_TASKS;
    return this.settings.related.named(
      this.journal.record,
      naming.flatMap(({ referenceTaskIds }) => referenceTaskIds ?? []),
    );
  }

  accepts(mediaType: string): boolean {
    return accepts(this.settings.acceptedOutputModes, mediaType);
  }

  emitText(text: string, options: ChunkOptions = {}): void {
    if (typeof text !== 'string') throw new TypeError('emitText takes a string');
    if (text !== '' || options.last) this.emit({ kind: 'text', text, mediaType: options.mediaType }, options);
  }

  emitData(data: unknown, options: ChunkOptions = {}): void {
    this.emit({ kind: 'data', data: copyJson(data), mediaType: options.mediaType }, options);
  }

  emitFile(file: Omit<FilePart, 'kind'>, options: ChunkOptions = {}): void {
    this.emit(copyPart({ mediaType: options.mediaType, ...file, kind: 'file' }), options);
  }

  progress(text: string): void {
    if (!this.admitOutput()) return;
    this.journal.move('working', {
      message: agentMessage([copyPart({ kind: 'text', text })]),
      metadata: this.takeMetadata(),
    });
    this.journal.flush();
  }

  report(metadata: JsonObject): void {
    const copy = copyJson(metadata) as JsonObject;
    this.unstoredMetadata = this.unstoredMetadata ? { ...this.unstoredMetadata, ...copy } : copy;
  }

  runChild(request: ChildRequest): Promise<ChildResult> {
    return this.settings.family.start(this, request);
  }

  async saveCheckpoint(value: unknown): Promise<void> {
    if (!this.admitOutput()) throw new Error('The task is over, so the checkpoint was not saved');
    this.journal.setCheckpoint(copyJson(value));
    await this.journal.commit();
  }

  waitOn(onAbort: () => void): () => void {
    const wait = () => onAbort();
    if (this.aborted) queueMicrotask(wait);
    else this.waits.add(wait);
    return () => {
      this.waits.delete(wait);
      this.activeAt = Date.now();
    };
  }

  /** Moves the task's expiry up to a whole TTL after the run was last active. */
  renew(): void {
    const expiresAt = (this.waits.size > 0 ? Date.now() : this.activeAt) + this.settings.ttl;
    if (expiresAt > this.journal.record.expiresAt) this.journal.setExpiry(expiresAt);
  }

  /** Takes in the skill's outcome, and returns what its status says. */
  conclude({ state, parts, metadata, bare }: SkillOutcome): StatusDetails {
    if (metadata) this.report(metadata);
    const message = parts?.length ? agentMessage(parts.map(copyPart)) : undefined;
    if (state !== 'rejected') {
      for (const [artifactId, { whole, mediaType }] of this.written) {
        if (!whole) this.emitText('', { artifactId, mediaType, last: true });
      }
    }
    return { message, bare };
  }

  /** Tells the skill that the run is over, and returns the metadata that it has left to store. */
  abort(state: string, onError: (error: unknown) => void): JsonObject | undefined {
    this.aborted = true;
    this.endedAs = state;
    for (const wait of this.waits) {
      try {
        wait();
      } catch (error) {
        onError(error);
      }
    }
    this.controller?.abort();
    return this.takeMetadata();
  }

  private emit(part: Part, options: ChunkOptions): void {
    if (!this.admitOutput()) return;
    const { artifactId = this.settings.artifactId, name, description, last = false } = options;
    const append = options.append ?? this.written.has(artifactId);
    this.written.set(artifactId, { whole: last, mediaType: part.kind === 'text' ? part.mediaType : undefined });
    this.journal.addChunk({ artifactId, name, description, part, append, last });
  }

  private admitOutput(): boolean {
    const limit = !this.aborted && this.journal.limitPassed;
    if (limit) this.settings.fail(`The task grew past ${limit}`);
    this.activeAt = Date.now();
    if (this.aborted) this.dropOutput();
    return !this.aborted;
  }

  /** Late output is harmless, unless it comes from a loop that never yields. Only a throw can end that. */
  private dropOutput(): void {
    if (this.droppedInTurn++ === 0) setImmediate(() => (this.droppedInTurn = 0));
    if (this.droppedInTurn > MOST_DROPPED_IN_A_TURN) throw new Error('The task is over, and takes no more output');
  }

  private takeMetadata(): JsonObject | undefined {
    const metadata = this.unstoredMetadata;
    this.unstoredMetadata = undefined;
    return metadata;
  }
}

export function agentMessage(parts: Part[]): Message {
  return { messageId: randomUUID(), role: 'agent', parts };
}
