import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { excerpt, messageOf } from '../../common/errors.js';
import type { JsonObject } from '../../common/json.js';
import { toUsd } from '../../common/money.js';
import type { AgentSettings } from '../../config/agent-settings.js';
import { Secrets } from '../../config/secrets.js';
import { HOPS } from '../../skills/child.js';
import { textOf } from '../../skills/message.js';
import { SkillError, type SkillOutcome } from '../../skills/outcome.js';
import type { SkillContext, SkillRequest } from '../../skills/skill.js';
import { isTerminal } from '../../tasks/task-state.js';
import { Tracing } from '../../telemetry/tracing.js';
import { AgentClients } from './agent-clients.js';
import type { AgentOptions } from './agent-options.js';
import { CallCloser } from './call-closer.js';
import { type RemoteCall, RemoteCalls } from './remote-calls.js';
import { billFor, costSoFar } from './remote-cost.js';
import { type Outgoing, Refused } from './remote-event.js';
import { RemoteSpend, untilStored } from './remote-spend.js';
import { type Ending, RemoteTurn } from './remote-turn.js';
import type { Tab } from './tab.js';

const TRACEPARENT = /^00-[\da-f]{32}-[\da-f]{16}-[\da-f]{2}$/;

/** Where the turn's charge comes from. */
type CostSource = 'reported' | 'unreported' | 'reserved' | 'pending' | 'none';

interface Delegation {
  agent: AgentSettings;
  task: SkillContext;
  tab: Tab;
}

/** Runs a turn of a task on another agent. The call is stored before it is sent, and is never sent twice. */
@Injectable()
export class Delegator {
  constructor(
    private readonly clients: AgentClients,
    private readonly calls: RemoteCalls,
    private readonly spend: RemoteSpend,
    private readonly closer: CallCloser,
    private readonly tracing: Tracing,
    private readonly secrets: Secrets,
  ) {}

  async run(agent: AgentSettings, request: SkillRequest<AgentOptions>, task: SkillContext): Promise<SkillOutcome> {
    if (request.options[HOPS] >= agent.maxHops) {
      const why = `The request has passed through ${request.options[HOPS]} agents, and the hop limit is ${agent.maxHops}`;
      throw new SkillError(why, 'rejected');
    }
    const release = task.waitOn(() => undefined);
    try {
      const earlier = task.resumed ? await this.calls.find(task.id) : undefined;
      if (earlier?.turn === task.turn)
        return await this.resume({ agent, task, tab: await this.spend.resume(task, earlier) });
      // An admin can end a turn with a question. The closer then stops the agent's task, and settles that turn.
      if (earlier && !earlier.settled)
        throw new SkillError(`The agent ${agent.id} is still at work on the last message, so it cannot take this one`);
      return await this.begin(agent, request, task, earlier);
    } finally {
      release();
      if (task.aborted) this.closer.sweepSoon();
    }
  }

  private async begin(
    agent: AgentSettings,
    request: SkillRequest<AgentOptions>,
    task: SkillContext,
    earlier: RemoteCall | undefined,
  ): Promise<SkillOutcome> {
    const client = await this.clients.of(agent).catch((error: unknown) => {
      throw new SkillError(`The card of the agent ${agent.id} could not be used: ${this.causeOf(error)}`);
    });
    const tab = await this.spend.reserve(task, agent, {
      taskId: task.id,
      task: task.serial,
      owner: task.caller.id,
      agent: agent.id,
      turn: task.turn,
      deadline: Date.now() + agent.timeout,
      remoteId: earlier?.remoteId,
      charged: earlier?.charged ?? '0',
      settled: false,
      ended: false,
    });
    const delegation = { agent, task, tab };
    return this.follow(delegation, (turn) => {
      if (task.aborted) throw new Refused('the task ended first');
      return turn.send(client, outgoing(delegation, request));
    });
  }

  private async resume(delegation: Delegation): Promise<SkillOutcome> {
    const { task, tab } = delegation;
    const { remoteId } = tab.call;
    const outcome = await this.follow(delegation, (turn) => {
      if (remoteId === undefined) throw new Error('this server stopped before it had the reply');
      return turn.reattach(remoteId);
    });
    // The engine closes only the artifacts that this run has written to.
    if (outcome.state !== 'rejected')
      for (const { artifactId } of task.artifacts) task.emitText('', { artifactId, append: true, last: true });
    return outcome;
  }

  private async follow(delegation: Delegation, work: (turn: RemoteTurn) => Promise<Ending>): Promise<SkillOutcome> {
    const { agent, task, tab } = delegation;
    const { call } = tab;
    const leaving = new AbortController();
    // A turn that ran out while this server was down still gets one look, since it may have ended in time.
    const least = Math.min(agent.timeout, agent.requestTimeout);
    const timer = setTimeout(() => leaving.abort(), Math.max(call.deadline - Date.now(), least)).unref();
    let lingering: NodeJS.Timeout | undefined;
    const release = task.waitOn(() => {
      tab.abandon();
      this.report(delegation, 'pending');
      // The agent's task can be cancelled or taken up again only by its id, so that is worth waiting for.
      lingering = setTimeout(() => leaving.abort(), call.remoteId === undefined ? agent.requestTimeout : 0).unref();
    });
    const save = () => untilStored(task, () => this.calls.save(call));
    const turn = new RemoteTurn({
      task,
      connect: () => this.clients.of(agent),
      options: { signal: leaving.signal, headers: this.headersFor(task) },
      secrets: this.secrets,
      remoteId: call.remoteId,
      onRemoteId: (id) => {
        call.remoteId = id;
        task.report({ delegation: { agent: agent.id, task_id: id } });
        return save();
      },
      onCostSoFar: ({ total }) => {
        if (call.settled || task.aborted || total <= BigInt(call.reported ?? call.charged)) return undefined;
        call.reported = String(total);
        return save();
      },
    });
    try {
      let ending: Ending;
      try {
        ending = await work(turn);
      } catch (error) {
        const cause = leaving.signal.aborted ? 'its timeout ran out' : this.causeOf(error);
        return await this.fail(delegation, cause, error instanceof Refused && !turn.accepted);
      }
      return await this.conclude(delegation, ending);
    } finally {
      release();
      tab.abandon();
      for (const each of [timer, lingering]) clearTimeout(each);
      leaving.abort();
    }
  }

  private async conclude(delegation: Delegation, { state, said, bare, ...ending }: Ending): Promise<SkillOutcome> {
    const { agent, task, tab } = delegation;
    const cost = ending.cost ?? costSoFar(tab.call);
    const bill = billFor(tab.call, cost);
    tab.call.ended = isTerminal(state);
    await this.spend.settle(task, tab, bill);
    const reported = typeof cost === 'object';
    if (reported) tab.nowPriced();
    const overBudget = tab.call.reserved !== undefined && (bill.cost ?? 0n) > BigInt(tab.call.reserved);
    const source = reported ? 'reported' : bill.cost === null ? 'unreported' : 'reserved';
    this.report(delegation, source, { over_budget: overBudget || undefined });

    if (state !== 'failed' && state !== 'canceled') return { state: state as SkillOutcome['state'], parts: said, bare };
    const what = state === 'failed' ? 'failed' : 'cancelled its task';
    throw new SkillError(`The agent ${agent.id} ${what}: ${textOf(said) || 'it gave no reason'}`);
  }

  private async fail(delegation: Delegation, cause: string, refused: boolean): Promise<never> {
    const { agent, task, tab } = delegation;
    if (refused) {
      await this.spend.settle(task, tab, undefined);
      this.report(delegation, 'none');
      throw new SkillError(`The agent ${agent.id} did not take the message: ${cause}`);
    }
    if (tab.call.remoteId !== undefined) {
      // The closer cancels the agent's task, and charges what that reveals.
      tab.abandon();
      this.report(delegation, 'pending');
      throw new SkillError(`The agent ${agent.id} did not finish: ${cause}`);
    }
    const bill = billFor(tab.call, 'unknown');
    await this.spend.settle(task, tab, bill);
    if (tab.call.settled) this.spend.report(task);
    else this.report(delegation, bill.cost === null ? 'unreported' : 'reserved');
    throw new SkillError(`The agent ${agent.id} may have taken the message, so it was not sent again: ${cause}`);
  }

  private report({ agent, task, tab: { call } }: Delegation, cost: CostSource, more?: JsonObject): void {
    const reserved = call.reserved === undefined ? null : toUsd(BigInt(call.reserved));
    task.report({ delegation: { agent: agent.id, task_id: call.remoteId ?? null, reserved, cost, ...more } });
    this.spend.report(task);
  }

  private headersFor({ trail }: SkillContext): Record<string, string> {
    // With tracing off there is no span of ours between the caller's and the agent's.
    const traceparent = trail?.span
      ? this.tracing.spans?.traceparentOf(trail.span)
      : TRACEPARENT.exec(String(trail?.traceparent))?.[0];
    return { ...(traceparent && { traceparent }), ...(trail?.requestId && { 'x-request-id': trail.requestId }) };
  }

  private causeOf(error: unknown): string {
    return excerpt(this.secrets.redact(messageOf(error)), 500);
  }
}

function outgoing({ agent, task, tab: { call } }: Delegation, request: SkillRequest<AgentOptions>): Outgoing {
  return {
    messageId: `${task.id}-${task.turn}`,
    parts: request.message.parts,
    taskId: call.remoteId,
    // All our callers are one caller to the agent, so none of them may name another's context there.
    contextId:
      call.remoteId === undefined
        ? hash('sha256', JSON.stringify([call.owner, task.contextId])).slice(0, 32)
        : undefined,
    metadata: {
      ...request.metadata,
      skill: agent.skill,
      // As on this server, it covers the whole task.
      budget: call.reserved === undefined ? undefined : toUsd(BigInt(call.charged) + BigInt(call.reserved)),
      [HOPS]: request.options[HOPS] + 1,
    },
  };
}
