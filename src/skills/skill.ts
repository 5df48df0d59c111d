import type { Caller } from '../auth/caller.js';
import type { JsonObject } from '../common/json.js';
import type { Trail } from '../telemetry/trail.js';
import type { ChildRequest, ChildResult } from './child.js';
import type { Artifact, FilePart, Message } from './message.js';
import type { SkillOutcome } from './outcome.js';

export interface SkillHandler<Options extends object = object> {
  /** Refuses a request before a task exists, for what the options class cannot know. Throw `invalidParams`. */
  check?(options: Options, caller: Caller): void;
  /** Runs once for each turn of a task. Throwing fails the task. */
  run(request: SkillRequest<Options>, task: SkillContext): Promise<SkillOutcome> | SkillOutcome;
}

export interface SkillRequest<Options extends object = object> {
  /** The message that started this turn. */
  message: Message;
  /** Its text parts, one to a line. */
  text: string;
  /** The skill's options class, filled from the metadata and already validated. */
  options: Options;
  /** All the metadata that the caller sent. */
  metadata: JsonObject;
}

export interface ChunkOptions {
  /** Chunks with one id make one artifact. By default a turn has one artifact. */
  artifactId?: string;
  name?: string;
  description?: string;
  mediaType?: string;
  /** By default, a run's first chunk replaces an artifact of the same id, and its later chunks add to it. */
  append?: boolean;
  /** Says that the artifact is whole. */
  last?: boolean;
}

/** Another of the caller's tasks. */
export interface RelatedTask {
  id: string;
  skill: string;
  state: string;
  history: Message[];
  artifacts: Artifact[];
}

export interface SkillContext {
  readonly id: string;
  /** The key of the task's rows in the database. Callers never see it. */
  readonly serial: number;
  readonly contextId: string;
  readonly caller: Caller;
  /** The task's messages so far, oldest first, including any that arrived during this run. */
  readonly history: readonly Message[];
  /** The task's output so far, in this turn and before. */
  readonly artifacts: readonly Artifact[];
  /** Counts from 1, and is the same when a turn is run again. */
  readonly turn: number;
  /** The run that started this task, if it is a child. */
  readonly parent: SkillContext | undefined;
  /** The `budget` option in USD, which covers the task's children too. */
  readonly budget: number | undefined;
  /** What has been reported on the task, in this turn and before. */
  readonly metadata: JsonObject;
  /** The last value saved with `saveCheckpoint`. */
  readonly checkpoint: unknown;
  /** The skill has run on this task before: in an earlier turn, or before a restart. */
  readonly resumed: boolean;
  /** The caller waits for the finished task, so chunks gain it nothing. */
  readonly blocking: boolean;
  /** Aborts when the run is over for any reason: a cancel, expiry, shutdown or its own outcome. */
  readonly signal: AbortSignal;
  /** Whether `signal` has aborted. Whatever a skill emits after that is dropped. */
  readonly aborted: boolean;
  /** Once aborted, the state that the task goes to. `working` means that the turn will go on elsewhere, or later. */
  readonly endedAs: string | undefined;
  /** The request id and the span of this turn, for a skill's own log lines and spans. */
  readonly trail?: Readonly<Trail>;

  /** The caller's earlier tasks in this context, oldest first: the latest 500, or as many as fit in 8 MB. */
  conversation(): Promise<readonly RelatedTask[]>;
  /** The caller's tasks that this task's messages name in `referenceTaskIds`. Unknown ones are left out. */
  references(): Promise<readonly RelatedTask[]>;
  /** Whether the caller wants output of this media type. */
  accepts(mediaType: string): boolean;
  emitText(text: string, options?: ChunkOptions): void;
  emitData(data: unknown, options?: ChunkOptions): void;
  emitFile(file: Omit<FilePart, 'kind'>, options?: ChunkOptions): void;
  progress(text: string): void;
  /** Adds to the task's metadata. It is stored with the next status, however the turn ends. */
  report(metadata: JsonObject): void;
  /** Runs another skill as a task of its own, to the end of its turn. It shares this task's budget, and ends with this run. */
  runChild(request: ChildRequest): Promise<ChildResult>;
  /** Resolves once the value is on disk. */
  saveCheckpoint(value: unknown): Promise<void>;
  /**
   * Keeps the task from expiring while it waits on work that has its own deadline; call the result when that ends.
   * If the run is over first, `onAbort` is called, and can still `report`.
   */
  waitOn(onAbort: () => void): () => void;
}
