import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import type { Dispatcher } from 'undici';
import { MINUTE } from '../../common/time-units.js';
import type { AgentSettings } from '../../config/agent-settings.js';
import { Config } from '../../config/config.js';
import { dispatcherFor } from '../connections.js';
import type { AgentClient } from './agent-client.js';

const CARD_LIFETIME = 5 * MINUTE;

/** An agent may be silent for long, and each call has a deadline of its own. */
const CONNECTIONS = { connectTimeout: 10_000, headersTimeout: 0, bodyTimeout: 0 };

/** Owns the connections to agents, none of which is made before it is needed. */
@Injectable()
export class AgentClients implements OnApplicationShutdown {
  private readonly clients = new Map<string, { client: Promise<AgentClient>; staleAt: number }>();
  private dispatcher: Dispatcher | undefined;

  constructor(private readonly config: Config) {}

  of(agent: AgentSettings): Promise<AgentClient> {
    const known = this.clients.get(agent.id);
    if (known && known.staleAt > Date.now()) return known.client;
    const entry = { client: this.connect(agent), staleAt: Date.now() + CARD_LIFETIME };
    this.clients.set(agent.id, entry);
    entry.client.catch(() => (entry.staleAt = 0));
    return entry.client;
  }

  async onApplicationShutdown(): Promise<void> {
    await this.dispatcher?.destroy();
  }

  private async connect(agent: AgentSettings): Promise<AgentClient> {
    const dispatcher = (this.dispatcher ??= dispatcherFor(this.config.proxy, CONNECTIONS));
    const { AgentClient } = await import('./agent-client.js');
    return AgentClient.connect(agent, dispatcher);
  }
}
