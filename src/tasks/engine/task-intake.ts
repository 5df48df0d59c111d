import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { assertMayUseSkill, type Caller } from '../../auth/caller.js';
import { Cluster } from '../../cluster/cluster.js';
import { invalidParams, RequestError, Unavailable } from '../../common/errors.js';
import type { JsonObject } from '../../common/json.js';
import { Config } from '../../config/config.js';
import { type Write, WriteConflict } from '../../database/write.js';
import type { RegisteredSkill } from '../../skills/registered-skill.js';
import { SkillRegistry } from '../../skills/skill-registry.js';
import { OrderRelay } from '../cluster/order-relay.js';
import { fingerprintOf, fingerprintOfKey, type SendRequest } from '../send-request.js';
import { TaskStore } from '../store/task-store.js';
import { checkConcurrency, joinBacklog } from '../store/task-writes.js';
import { parentIdOf, type TaskInput } from '../task-event.js';
import { isActive, isTerminal } from '../task-state.js';
import { requestMetadataOf } from '../task.js';
import { OpenTasks } from './open-tasks.js';
import type { TaskJournal } from './task-journal.js';
import { placeOfOrder } from './task-order.js';
import { TaskRecovery } from './task-recovery.js';
import { TaskRunner, type Turn } from './task-runner.js';
import { overloaded, TaskSlots } from './task-slots.js';

export interface Accepted {
  /** Held for the caller, who releases it. */
  journal: TaskJournal;
  /** The place in the log of the event that holds the send. */
  index: number;
  /** The send was made before, and nothing new was started. */
  repeated: boolean;
}

/** How the caller waits for the turn. */
export type Waiting = 'blocks' | 'streams' | 'leaves';

/** What stays the same when a follow-up is tried again, because another node changed its task first. */
interface FollowUp {
  /** The same for a retry of the send too, unless retries are not recognised. */
  order: string;
  /** The task's revision when a turn was last begun on it. */
  triedAt?: number;
}

/** Checks a send, commits it to a new or waiting task, and only then starts the skill. */
@Injectable()
export class TaskIntake {
  constructor(
    private readonly skills: SkillRegistry,
    private readonly store: TaskStore,
    private readonly openTasks: OpenTasks,
    private readonly runner: TaskRunner,
    private readonly slots: TaskSlots,
    private readonly recovery: TaskRecovery,
    private readonly relay: OrderRelay,
    private readonly cluster: Cluster,
    private readonly config: Config,
  ) {}

  accept(caller: Caller, request: SendRequest, waiting: Waiting): Promise<Accepted> {
    const { taskId } = request;
    if (taskId === undefined) return this.startTask(caller, request, waiting);
    const followUp: FollowUp = { order: this.fingerprintFor(caller, request) ?? randomUUID() };
    return this.openTasks.use(taskId, caller.id, async (journal) => {
      const accepted = await this.continueTask(journal, caller, request, waiting === 'blocks', followUp);
      journal.hold();
      return accepted;
    });
  }

  private fingerprintFor({ id }: Caller, request: SendRequest): string | undefined {
    if (request.retryKey !== undefined) return fingerprintOfKey(id, request.retryKey);
    return request.retryable && this.config.tasks.deduplicate ? fingerprintOf(id, request) : undefined;
  }

  private async startTask(caller: Caller, request: SendRequest, waiting: Waiting): Promise<Accepted> {
    const key = this.store.nextKey();
    const { serial, id } = 'serial' in key ? key : await key;
    const fingerprint = this.fingerprintFor(caller, request);
    const skillId = request.skill ?? this.config.defaultSkill;
    let turn: Turn;
    try {
      turn = this.check(this.skills.get(skillId), caller, request, request.metadata, waiting === 'blocks');
    } catch (error) {
      if (!(error instanceof RequestError) || this.recovery.stopping) throw error;
      return this.repeatOf(caller, fingerprint, error);
    }
    const leftForOthers = waiting === 'leaves' && this.cluster.hasOthers && this.slots.room <= 0;
    const limited = asLimited(caller, request);
    const refusal = this.slots.refusal(limited, !leftForOthers);
    if (refusal) return this.repeatOf(caller, fingerprint, refusal);
    const now = Date.now();
    const record = {
      serial,
      id,
      contextId: request.contextId ?? timeOrderedId(now),
      owner: caller.id,
      skill: skillId,
      createdAt: now,
      expiresAt: now + this.runner.ttlOf(turn.skill),
      node: this.cluster.node,
    };
    const journal = this.openTasks.create(record, fingerprint);
    this.slots.take(caller);
    try {
      if (request.alongside) journal.addWrites(request.alongside(record, 0));
      journal.move('submitted', { input: inputFrom(caller, request) }, now);
      if (!leftForOthers) journal.move('working', undefined, now);
      if (this.cluster.shared) journal.require(this.limitsOn(limited, leftForOthers));
      await journal.commit();
    } catch (error) {
      journal.release();
      if (!(error instanceof WriteConflict)) throw error;
      const backlogIsFull = leftForOthers && (await this.isWithinLimit(limited));
      return await this.repeatOf(caller, fingerprint, backlogIsFull ? overloaded() : overloaded(limited));
    } finally {
      this.slots.free(caller);
    }
    turn.opensContext = request.contextId === undefined;
    // One that was left may have been claimed already, by this node too.
    if (!leftForOthers) this.runner.start(journal, turn);
    return { journal, index: 0, repeated: false };
  }

  /** A conflict does not say which condition failed. */
  private async isWithinLimit({ id, rateLimit }: Caller): Promise<boolean> {
    return rateLimit?.concurrency === undefined || (await this.store.activeCountOf(id)) < rateLimit.concurrency;
  }

  /** A retry starts nothing, so it gets its task even when no new one could be had. */
  private async repeatOf(caller: Caller, fingerprint: string | undefined, otherwise: Error): Promise<Accepted> {
    const earlier = fingerprint && (await this.store.idByFingerprint(fingerprint));
    if (!earlier) throw otherwise;
    return { journal: await this.openTasks.acquire(earlier, caller.id), index: 0, repeated: true };
  }

  private async continueTask(
    journal: TaskJournal,
    caller: Caller,
    request: SendRequest,
    blocking: boolean,
    followUp: FollowUp,
  ): Promise<Accepted> {
    const { order } = followUp;
    const { id, contextId, skill } = journal.record;
    if (request.contextId !== undefined && request.contextId !== contextId) {
      throw invalidParams('params.message.contextId', `must be the context of task ${id}, or be left out`);
    }
    if (parentIdOf(journal.events) !== request.parent?.id)
      throw new RequestError('unsupported_operation', `Task ${id} is a child task, and hears only from its parent`);
    this.runner.expireIfOverdue(journal);
    const earlier = placeOfOrder(journal, order);
    if (earlier !== -1 || isTerminal(journal.state)) {
      await journal.commit();
      if (earlier !== -1) return { journal, index: earlier, repeated: true };
      throw new RequestError('unsupported_operation', `Task ${id} is ${journal.state} and takes no more messages`);
    }
    if (journal.limitPassed) throw new RequestError('too_large', `Task ${id} has grown past ${journal.limitPassed}`);

    const metadata = { ...requestMetadataOf(journal.events), ...request.metadata };
    const turn = this.check(this.skills.ofTask(skill) ?? this.skills.get(skill), caller, request, metadata, blocking);
    const limited = asLimited(caller, request);
    const refusal = !isActive(journal.state) && this.slots.refusal(limited);
    if (refusal) throw refusal;
    const input = inputFrom(caller, request);
    const alongside = request.alongside?.(journal.record, journal.events.at(-1)?.number ?? 0) ?? [];
    if (journal.runsElsewhere) {
      await this.relay.pass({ type: 'message', id: order, input }, journal, alongside);
      return this.continueTask(journal, caller, request, blocking, followUp);
    }
    // Nothing else has changed the task since, so it was the caller's limit that undid the last try.
    if (followUp.triedAt === journal.revision) throw overloaded(limited);
    followUp.triedAt = journal.revision;
    const index = journal.events.length;
    journal.addWrites(alongside);
    if (isActive(journal.state)) {
      journal.addMessage(input, order);
    } else {
      if (this.cluster.shared) journal.require(this.limitsOn(limited, false));
      this.runner.begin(journal, turn, { input, order });
    }
    await journal.commit();
    return { journal, index, repeated: false };
  }

  /** The limits that span nodes, which the database checks as it stores the turn. */
  private limitsOn({ id: owner, rateLimit }: Caller, leftForOthers: boolean): Write[] {
    const limit = rateLimit?.concurrency;
    return [
      ...(limit === undefined ? [] : [checkConcurrency({ owner, limit })]),
      ...(leftForOthers ? [joinBacklog({ limit: this.config.load.maxRunningTasks })] : []),
    ];
  }

  private check(
    skill: RegisteredSkill,
    caller: Caller,
    request: SendRequest,
    metadata: JsonObject,
    blocking: boolean,
  ): Turn {
    const { origin, parent } = request;
    if (this.recovery.stopping && !parent) throw new Unavailable('The server is shutting down');
    assertMayUseSkill(caller, skill.id);
    for (const { parts } of request.messages) skill.checkInput(parts);
    skill.checkOutput(request.acceptedOutputModes);
    return { skill, caller, options: skill.parseOptions(metadata, caller), blocking, origin, parent };
  }
}

/** A child is exempt from its key's limit: its parent holds one of the places already, and might hold the last. */
function asLimited(caller: Caller, { parent }: SendRequest): Caller {
  return parent ? { ...caller, rateLimit: undefined } : caller;
}

function inputFrom(caller: Caller, request: SendRequest): TaskInput {
  const { messages, metadata, acceptedOutputModes, prefersText, parent } = request;
  return {
    messages,
    metadata,
    acceptedOutputModes: prefersText ? ['text/plain'] : acceptedOutputModes,
    caller: caller.issuer === undefined ? undefined : caller,
    parent: parent?.id,
  };
}

/** A version 7 UUID. New ones sort last, so indexing them touches one page instead of one each. */
function timeOrderedId(now: number): string {
  const time = now.toString(16).padStart(12, '0');
  return `${time.slice(0, 8)}-${time.slice(8)}-7${randomUUID().slice(15)}`;
}
