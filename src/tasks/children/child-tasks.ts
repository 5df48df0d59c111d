import { hash, randomUUID } from 'node:crypto';
import { type BeforeApplicationShutdown, Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { ROOT_CONTEXT, trace } from '@opentelemetry/api';
import { copyJson, type JsonObject, sortKeys } from '../../common/json.js';
import { Config } from '../../config/config.js';
import { type ChildRequest, type ChildResult, HOPS } from '../../skills/child.js';
import { copyPart, type Message, textOf } from '../../skills/message.js';
import { partsOf, SkillError } from '../../skills/outcome.js';
import type { SkillContext } from '../../skills/skill.js';
import { TaskAccounts } from '../../spend/task-accounts.js';
import { Log } from '../../telemetry/log.js';
import { repeatEvery, type Routine } from '../../telemetry/routine.js';
import { OpenTasks } from '../engine/open-tasks.js';
import type { Family, SkillRun } from '../engine/skill-run.js';
import { endOfTurn } from '../engine/task-feed.js';
import { TaskIntake } from '../engine/task-intake.js';
import { PARENT_ENDED, TaskRunner } from '../engine/task-runner.js';
import type { SendRequest } from '../send-request.js';
import { isTerminal } from '../task-state.js';
import { requestMetadataOf, type Task } from '../task.js';
import { ChildStore, insertChild } from './child-store.js';

const MAX_DEPTH = 4;
/** At all depths together, for one turn of the task that a caller started. */
const MAX_DESCENDANTS = 100;

/** What a run has started. */
interface Brood {
  descendants: number;
  /** How many children of each kind, by a digest of their request. */
  alike: Map<string, number>;
  /** The ids of those that wait for an answer. */
  waiting: Set<string>;
}

/**
 * Runs the tasks that skills start. A child runs only while its parent does, and on the same node, so the two share an
 * account in memory and a cancel needs no message.
 */
@Injectable()
export class ChildTasks implements Family, OnApplicationBootstrap, BeforeApplicationShutdown {
  private readonly broods = new WeakMap<SkillContext, Brood>();
  private sweep: Routine | undefined;

  constructor(
    private readonly intake: TaskIntake,
    private readonly runner: TaskRunner,
    private readonly openTasks: OpenTasks,
    private readonly store: ChildStore,
    private readonly accounts: TaskAccounts,
    private readonly config: Config,
    private readonly log: Log,
  ) {
    runner.family = this;
  }

  onApplicationBootstrap(): void {
    this.sweep = repeatEvery(this.config.tasks.sweepEvery, this.log, 'Cancelling child tasks', async () =>
      this.cancel(await this.store.forsakenIds()),
    );
  }

  async beforeApplicationShutdown(): Promise<void> {
    await this.sweep?.stop();
  }

  async start(parent: SkillRun, { skill, input, options, key }: ChildRequest): Promise<ChildResult> {
    let root: SkillContext = parent;
    for (let depth = 1; root.parent; root = root.parent) {
      if (++depth > MAX_DEPTH) throw new SkillError(`Child tasks may nest only ${MAX_DEPTH} deep`);
    }
    if (++this.broodOf(root).descendants > MAX_DESCENDANTS)
      throw new SkillError(`A turn may start only ${MAX_DESCENDANTS} child tasks, at all depths together`);

    const message = messageFrom(input);
    const metadata = {
      ...(copyJson(options) as JsonObject | null),
      [HOPS]: requestMetadataOf(parent.journal.events)[HOPS],
    };
    const kind = hash('sha256', JSON.stringify([key, skill, message.parts, metadata], sortKeys));
    const { alike } = this.broodOf(parent);
    const nth = (alike.get(kind) ?? 0) + 1;
    alike.set(kind, nth);
    return this.runTurn(parent, {
      skill,
      messages: [message],
      metadata,
      // A parent that runs again after a restart finds its child, and pays for no second one.
      retryKey: `child ${parent.id} ${parent.turn} ${kind} ${nth}`,
      alongside: ({ serial }) => [insertChild({ task: serial, parent: parent.serial, root: root.serial })],
    });
  }

  adopt(parent: SkillContext, child: SkillRun): void {
    const cancel = () => {
      if (!child.aborted) this.runner.stop(child.journal, 'canceled', PARENT_ENDED);
    };
    if (parent.aborted) return cancel();
    child.report({ parent_task_id: parent.id });
    // A server that stops interrupts the child too, in the same tick, and a restartable one must be left to go on.
    const release = parent.waitOn(() => (parent.endedAs === 'working' ? queueMicrotask(cancel) : cancel()));
    child.signal.addEventListener('abort', () => {
      release();
      this.accounts.report(parent);
    });
  }

  private async runTurn(parent: SkillRun, request: SendRequest): Promise<ChildResult> {
    await this.accounts.share(parent);
    if (parent.aborted) throw new SkillError('The task is over, so it can run no child');
    const { requestId = parent.id, span, traceparent } = parent.trail;
    const origin = { requestId, parent: span && trace.setSpan(ROOT_CONTEXT, span), traceparent };
    const { caller } = parent;
    const { journal } = await this.intake.accept(caller, { ...request, parent, origin }, 'blocks');
    const child = await this.openTasks
      .use(journal.record.id, caller.id, async (current) => {
        await endOfTurn(current, current.events.length - 1);
        return current.snapshot();
      })
      .finally(() => journal.release());
    this.accounts.report(parent);
    const { waiting } = this.broodOf(parent);
    if (isTerminal(child.status.state)) waiting.delete(child.id);
    else waiting.add(child.id);
    if (parent.signal.aborted) this.dismissWaiting(parent);
    return this.resultOf(parent, child);
  }

  private resultOf(parent: SkillRun, { id, status, artifacts, metadata }: Task): ChildResult {
    return {
      id,
      state: status.state as ChildResult['state'],
      text: textOf(artifacts.flatMap(({ parts }) => parts)),
      artifacts,
      message: status.message && textOf(status.message.parts),
      metadata,
      answer: async (input) => this.runTurn(parent, { taskId: id, messages: [messageFrom(input)], metadata: {} }),
    };
  }

  private broodOf(run: SkillContext): Brood {
    let brood = this.broods.get(run);
    if (brood) return brood;
    this.broods.set(run, (brood = { descendants: 0, alike: new Map(), waiting: new Set() }));
    run.signal.addEventListener('abort', () => this.dismissWaiting(run));
    return brood;
  }

  private dismissWaiting(parent: SkillContext): void {
    if (parent.endedAs === 'working') return;
    // The sweep makes up for a failure.
    this.cancel([...this.broodOf(parent).waiting]).catch(() => undefined);
  }

  private cancel(ids: string[]): Promise<void> {
    return this.openTasks.useEach(ids, (journal) => {
      if (!isTerminal(journal.state)) this.runner.stop(journal, 'canceled', PARENT_ENDED);
      return journal.commit();
    });
  }
}

function messageFrom(input: ChildRequest['input']): Message {
  const parts = partsOf(input).map(copyPart);
  if (parts.length === 0) throw new TypeError('A child task needs a text, or at least one part');
  return { messageId: randomUUID(), role: 'user', parts };
}
