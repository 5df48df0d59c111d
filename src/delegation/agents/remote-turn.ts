import { setTimeout as sleep } from 'node:timers/promises';
import type { Secrets } from '../../config/secrets.js';
import { type Part, textOf } from '../../skills/message.js';
import type { SkillContext } from '../../skills/skill.js';
import { isActive, isTerminal, type TaskState } from '../../tasks/task-state.js';
import type { AgentClient } from './agent-client.js';
import { catchUp, relayChunk } from './artifact-relay.js';
import type { ReportedCost } from './remote-cost.js';
import { type CallOptions, type Outgoing, Refused, type RemoteEvent, TooLarge } from './remote-event.js';

const FIRST_PAUSE = 100;
const LONGEST_PAUSE = 5000;

/** How the agent ended its turn. */
export interface Ending {
  state: TaskState;
  said: Part[];
  bare: boolean;
  cost: ReportedCost | undefined;
}

interface TurnSetting {
  task: SkillContext;
  connect: () => Promise<AgentClient>;
  options: CallOptions;
  secrets: Secrets;
  /** Known if the agent's task was begun in an earlier run. */
  remoteId: string | undefined;
  /** Nothing more is read until the id is stored. */
  onRemoteId: (id: string) => Promise<void>;
  /** An agent may give a figure once, and leave it out of its task. */
  onCostSoFar: (cost: Exclude<ReportedCost, 'unknown'>) => Promise<void> | undefined;
}

/** Follows one turn of an agent's task, through broken connections, and relays what the agent produces. */
export class RemoteTurn {
  /** The agent has taken the message, or did so before a restart. */
  accepted = false;
  private remoteId: string | undefined;
  private cost: ReportedCost | undefined;
  private lastProgress = '';

  constructor(private readonly setting: TurnSetting) {
    this.remoteId = setting.remoteId;
  }

  /** Sends the message once, whatever happens. */
  async send(client: AgentClient, outgoing: Outgoing): Promise<Ending> {
    try {
      const ending = await this.read(client.send(outgoing, this.setting.options));
      if (ending) return ending;
    } catch (error) {
      if (this.remoteId === undefined || (error instanceof Refused && !this.accepted)) throw error;
    }
    if (this.remoteId === undefined) throw new Error('it ended the stream without a task or a message');
    return this.reattach(this.remoteId);
  }

  /** Keeps trying until the signal aborts. */
  async reattach(id: string): Promise<Ending> {
    const { task, connect, options } = this.setting;
    this.accepted = true;
    for (let pause = FIRST_PAUSE; ; pause = Math.min(pause * 2, LONGEST_PAUSE)) {
      if (task.aborted) throw new Error('the task is over');
      const client = await connect().catch(() => undefined);
      const snapshot = await client?.get(id, options).catch((error: unknown) => {
        if (error instanceof TooLarge || (error instanceof Refused && error.missing)) throw error;
      });
      // Only a snapshot ends the turn here: a subscription may have missed what came just before it.
      const ending = snapshot && (await this.take(snapshot));
      if (ending) return ending;
      if (snapshot && client?.streams && (await this.read(client.subscribe(id, options)).catch(() => undefined)))
        pause = FIRST_PAUSE;
      await sleep(pause, undefined, { signal: options.signal });
    }
  }

  private async read(events: AsyncIterable<RemoteEvent>): Promise<Ending | undefined> {
    for await (const event of events) {
      this.accepted = true;
      const ending = await this.take(event);
      if (this.setting.task.aborted && !ending) throw new Error('the task is over');
      // The stream of an answer may open with the task as it was, still asking.
      if (ending && (event.type !== 'snapshot' || isTerminal(ending.state))) return ending;
    }
    return undefined;
  }

  private async take(event: RemoteEvent): Promise<Ending | undefined> {
    const { task, onRemoteId, onCostSoFar, secrets } = this.setting;
    const { type, taskId, state = 'working', artifacts, append = false, last = false } = event;
    if (this.remoteId === undefined && taskId !== undefined) await onRemoteId((this.remoteId = taskId));
    this.cost = event.cost ?? this.cost;
    if (type === 'snapshot') catchUp(task, artifacts);
    else for (const artifact of artifacts) relayChunk(task, artifact, append, last);

    const said = event.said.map((part) => (part.kind === 'text' ? { ...part, text: secrets.redact(part.text) } : part));
    if (!isActive(state)) return { state, said, bare: type === 'reply', cost: this.cost };
    if (typeof event.cost === 'object') await onCostSoFar(event.cost);
    const progress = textOf(said);
    if (progress !== '' && progress !== this.lastProgress) task.progress((this.lastProgress = progress));
    return undefined;
  }
}
