import { AGENT_CARD_PATH, CancelTaskRequest, GetTaskRequest, SubscribeToTaskRequest } from '@a2a-js/sdk';
import {
  type Client,
  ClientFactory,
  DefaultAgentCardResolver,
  JsonRpcTransportFactory,
  RestTransportFactory,
} from '@a2a-js/sdk/client';
import type { Dispatcher } from 'undici';
import { messageOf } from '../../common/errors.js';
import type { AgentSettings } from '../../config/agent-settings.js';
import { agentFetch } from './agent-fetch.js';
import { type CallOptions, type Outgoing, Refused, type RemoteEvent } from './remote-event.js';
import { eventIn, eventOf, requestFor } from './sdk-translation.js';

const TASK_NOT_FOUND = -32001;
/** An internal error and an invalid response, after which work may have been done. */
const UNSURE_CODES = [-32603, -32006];

/** One agent, through the official SDK. Import this file only when it is needed: the SDK's client is large. */
export class AgentClient {
  private constructor(
    private readonly client: Client,
    readonly streams: boolean,
    private readonly requestTimeout: number,
  ) {}

  /** Reads the agent's card, which says what protocol version and binding to use. */
  static async connect(settings: AgentSettings, dispatcher: Dispatcher): Promise<AgentClient> {
    const { url, requestTimeout } = settings;
    const fetchImpl = agentFetch(settings, dispatcher);
    const legacyCompat = { enabled: true };
    const cardResolver = new DefaultAgentCardResolver({
      legacyCompat,
      fetchImpl: (input, init) => fetchImpl(input, { ...init, signal: AbortSignal.timeout(requestTimeout) }),
    });
    const card = await cardResolver.resolve(
      url,
      url.endsWith('.json') ? url : `${url.replace(/\/+$/, '')}/${AGENT_CARD_PATH}`,
    );

    const { origin } = new URL(url);
    const offered = Array.isArray(card.supportedInterfaces) ? card.supportedInterfaces : [];
    const supportedInterfaces = offered.filter((entry) => URL.parse(entry.url)?.origin === origin);
    if (supportedInterfaces.length === 0) throw new Error('it names no interface at the configured origin');
    const transports = [JsonRpcTransportFactory, RestTransportFactory].map(
      (Factory) => new Factory({ fetchImpl, legacyCompat }),
    );
    const client = await new ClientFactory({ transports }).createFromAgentCard({ ...card, supportedInterfaces });
    // The SDK drops `append` from this binding's chunks, so that each would replace the one before.
    const losesChunks = client.protocolVersion === '0.3' && client.transport.protocolName === 'HTTP+JSON';
    return new AgentClient(client, card.capabilities?.streaming === true && !losesChunks, requestTimeout);
  }

  async *send(outgoing: Outgoing, { signal, headers }: CallOptions): AsyncGenerator<RemoteEvent> {
    // Without a stream, a new task is left at once, to learn its id. An answer waits, or it might be shown the old question.
    const request = requestFor(outgoing, !this.streams && outgoing.taskId === undefined);
    const options = { signal, serviceParameters: headers };
    try {
      if (!this.streams) yield eventOf(await this.client.sendMessage(request, options));
      else for await (const response of this.client.sendMessageStream(request, options)) yield eventIn(response);
    } catch (error) {
      classify(error);
    }
  }

  async *subscribe(id: string, { signal, headers }: CallOptions): AsyncGenerator<RemoteEvent> {
    const request = SubscribeToTaskRequest.fromJSON({ id });
    for await (const response of this.client.resubscribeTask(request, { signal, serviceParameters: headers }))
      yield eventIn(response);
  }

  get(id: string, options: CallOptions): Promise<RemoteEvent> {
    const request = GetTaskRequest.fromJSON({ id, historyLength: 0 });
    return this.client.getTask(request, this.brief(options)).then(eventOf, classify);
  }

  cancel(id: string, options: CallOptions): Promise<RemoteEvent> {
    return this.client.cancelTask(CancelTaskRequest.fromJSON({ id }), this.brief(options)).then(eventOf, classify);
  }

  private brief({ signal, headers }: CallOptions) {
    return { signal: AbortSignal.any([signal, AbortSignal.timeout(this.requestTimeout)]), serviceParameters: headers };
  }
}

interface RpcFailure {
  envelopeCode?: number;
  cause?: RpcFailure;
}

/** Throws a JSON-RPC refusal as `Refused`. In a stream, the SDK gives it as the cause. */
function classify(error: unknown): never {
  const failure = error as RpcFailure | undefined;
  const answer = failure?.envelopeCode === undefined ? failure?.cause : failure;
  const code = answer?.envelopeCode;
  if (code === undefined || UNSURE_CODES.includes(code)) throw error;
  throw new Refused(`${messageOf(answer)} (${code})`, code === TASK_NOT_FOUND);
}
