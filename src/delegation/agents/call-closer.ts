import { type BeforeApplicationShutdown, Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { SharedRuns } from '../../common/shared-runs.js';
import { MINUTE } from '../../common/time-units.js';
import type { AgentSettings } from '../../config/agent-settings.js';
import { Config } from '../../config/config.js';
import { ignoreConflict } from '../../database/write.js';
import { endsTask } from '../../tasks/task-event.js';
import { isActive } from '../../tasks/task-state.js';
import { TasksService } from '../../tasks/tasks.service.js';
import { Log } from '../../telemetry/log.js';
import { repeatEvery, type Routine } from '../../telemetry/routine.js';
import { AgentClients } from './agent-clients.js';
import { RemoteCalls } from './remote-calls.js';
import { billFor, costSoFar } from './remote-cost.js';
import { Refused, type RemoteEvent } from './remote-event.js';

/** How long after its task's end an agent is still asked to cancel, and for its cost. */
const PATIENCE = 10 * MINUTE;
const MOST_AT_ONCE = 256;

/**
 * Cancels an agent's task once ours is over, and charges for it. It works from the database, so it does not matter how
 * our task ended, on which node, or whether a crash came between.
 */
@Injectable()
export class CallCloser implements OnApplicationBootstrap, BeforeApplicationShutdown {
  private readonly agents: Map<string, AgentSettings>;
  private readonly sweeps = new SharedRuns(() => this.sweep());
  private readonly closing = new Set<string>();
  /** By task: when an agent that did not stop it may be asked again. */
  private retryAt = new Map<string, number>();
  private readonly stopping = new AbortController();
  private routine: Routine | undefined;

  constructor(
    private readonly calls: RemoteCalls,
    private readonly clients: AgentClients,
    private readonly config: Config,
    private readonly log: Log,
    tasks: TasksService,
  ) {
    this.agents = new Map(config.agents.map((agent) => [agent.id, agent]));
    if (this.agents.size === 0) return;
    tasks.changes.subscribe(({ task, events }) => {
      if (this.agents.has(task.skill) && events.some(endsTask)) this.sweepSoon();
    });
  }

  /** It sweeps even with no agent configured, since one that has been removed may have left money held. */
  onApplicationBootstrap(): void {
    this.routine = repeatEvery(this.config.tasks.sweepEvery, this.log, 'Closing calls to agents', () =>
      this.sweeps.run(),
    );
    if (this.agents.size > 0) this.sweepSoon();
  }

  async beforeApplicationShutdown(): Promise<void> {
    this.stopping.abort();
    await this.routine?.stop();
  }

  sweepSoon(): void {
    this.sweeps.run().catch((error: unknown) => this.failed(error));
  }

  /** Waits for no agent, so that a slow one delays no other's cancel. */
  private async sweep(): Promise<void> {
    if (this.stopping.signal.aborted) return;
    const left = await this.calls.leftBehind();
    this.retryAt = new Map([...this.retryAt].filter(([, at]) => at > Date.now()));
    for (const { taskId, finishedAt } of left) {
      if (this.closing.has(taskId) || this.retryAt.has(taskId) || this.closing.size >= MOST_AT_ONCE) continue;
      this.closing.add(taskId);
      void this.close(taskId, Date.now() - finishedAt)
        .catch((error: unknown) => this.failed(error))
        .finally(() => this.closing.delete(taskId));
    }
  }

  private async close(taskId: string, sinceEnd: number): Promise<void> {
    const call = await this.calls.find(taskId);
    if (!call) return;
    const agent = this.agents.get(call.agent);
    // The run may still be waiting for the id.
    if (agent && call.remoteId === undefined && !call.settled && sinceEnd < 2 * agent.requestTimeout) return;
    let last: RemoteEvent | undefined;
    if (agent && call.remoteId !== undefined && !call.ended) {
      const found = await this.stop(agent, call.remoteId);
      if (this.stopping.signal.aborted) return;
      if (found === 'going' && sinceEnd < PATIENCE) {
        this.retryAt.set(taskId, Date.now() + this.config.tasks.sweepEvery / 2);
        return;
      }
      if (typeof found === 'object') last = found;
      else this.log.warn("An agent's task could not be cancelled", { taskId, agent: agent.id });
    }
    const cost = last ? (last.cost ?? costSoFar(call)) : 'unknown';
    const bill = billFor(call, cost);
    // A task that was waiting for input is paid for, unless the agent now names a higher total.
    const due = !call.settled || (typeof cost === 'object' && bill.cost !== 0n);
    await this.calls.close(call, due ? bill : undefined).catch(ignoreConflict);
  }

  /** The agent's task once it does no more work. `going` says that it may still be working. */
  private async stop(agent: AgentSettings, id: string): Promise<RemoteEvent | 'going' | 'missing'> {
    const options = { signal: this.stopping.signal };
    const client = await this.clients.of(agent).catch(() => undefined);
    if (!client) return 'going';
    try {
      // A task that has just ended refuses the cancel, and still has its cost to tell.
      const task = await client.cancel(id, options).catch(() => client.get(id, options));
      return isActive(task.state ?? 'working') ? 'going' : task;
    } catch (error) {
      return error instanceof Refused && error.missing ? 'missing' : 'going';
    }
  }

  private failed(error: unknown): void {
    if (!this.stopping.signal.aborted) this.log.throttledError('A call to an agent could not be closed', { error });
  }
}
