import { AgentCard, Task, TaskArtifactUpdateEvent, TaskStatusUpdateEvent, Message } from '@a2a-js/sdk';
import * as v1 from '@a2a-js/sdk/server';
import * as v1Express from '@a2a-js/sdk/server/express';
import * as v03 from 'a2a-sdk-v03/server';
import * as v03Express from 'a2a-sdk-v03/server/express';
import express from 'express';
import { listen } from '../support/loopback.js';

export const AGENT_KEY = 'key-of-the-remote-agent';

/** What a test's agent can do in a turn. Parts are written as in A2A 1.0. */
export interface AgentTurn {
  text: string;
  message: any;
  metadata: any;
  write(part: string | object, artifactId?: string): void;
  progress(text: string): void;
  end(state?: string, said?: string, cost?: unknown): void;
  reply(text: string): void;
}

export interface AgentSetup {
  version?: '1.0' | '0.3';
  binding?: 'JSONRPC' | 'HTTP+JSON';
  streaming?: boolean;
  /** Reported by a cancelled task. */
  costOnCancel?: number;
  /** Holds back the first event of a task. */
  beforeTask?: () => Promise<void>;
  /** The address in its card. */
  endpoint?: string;
}

const costing = (actual) => (actual === undefined ? undefined : { cost_envelope: { actual, currency: 'USD' } });

function v03Part({ text, data, raw, url, mediaType: mimeType, filename: name }) {
  if (text !== undefined) return { kind: 'text', text };
  return data
    ? { kind: 'data', data }
    : { kind: 'file', file: { ...(url ? { uri: url } : { bytes: raw }), mimeType, name } };
}

/** Publishes in the terms of one SDK. */
function publisher(legacy: boolean, bus, taskId: string, contextId: string) {
  const parts = (part) =>
    [part].map((it) => (typeof it === 'string' ? { text: it } : it)).map(legacy ? v03Part : (it) => it);
  const message = (text) => ({
    kind: 'message',
    messageId: crypto.randomUUID(),
    role: legacy ? 'agent' : 'ROLE_AGENT',
    parts: parts(text),
  });
  const status = (state, said?) => ({
    state: legacy ? state : `TASK_STATE_${state.toUpperCase().replace('-', '_')}`,
    message: said && message(said),
  });
  const publish = (kind, event, Type, json) =>
    bus.publish(legacy ? { kind, ...json } : v1.AgentEvent[event](Type.fromJSON(json)));
  const written = new Set();
  return {
    task: (current) =>
      current
        ? legacy || bus.publish(v1.AgentEvent.task(current))
        : publish('task', 'task', Task, { id: taskId, contextId, status: status('submitted') }),
    reply: (text) => publish('message', 'message', Message, message(text)),
    status: (state, said?, cost?) =>
      publish('status-update', 'statusUpdate', TaskStatusUpdateEvent, {
        ...{ taskId, contextId, status: status(state, said) },
        ...{ final: state !== 'working', metadata: costing(cost) },
      }),
    write(part, artifactId = 'result') {
      const update = {
        taskId,
        contextId,
        artifact: { artifactId, parts: parts(part) },
        append: written.has(artifactId),
      };
      written.add(artifactId);
      publish('artifact-update', 'artifactUpdate', TaskArtifactUpdateEvent, update);
    },
  };
}

/** An agent on the official SDK's server, of either version. */
export async function startAgent(script: (turn: AgentTurn) => unknown, setup: AgentSetup = {}) {
  const { version = '1.0', binding = 'JSONRPC', streaming = true } = setup;
  const legacy = version === '0.3';
  const [sdk, handlers]: any[] = legacy ? [v03, v03Express] : [v1, v1Express];
  const seen = { turns: [] as any[], cancels: [] as string[], headers: [] as any[] };
  const contexts = new Map();
  const executor = {
    async execute({ taskId, contextId, userMessage, task }, bus) {
      const message: any = legacy ? userMessage : Message.toJSON(userMessage);
      const { metadata } = message;
      const out = publisher(legacy, bus, taskId, contextId);
      const text = message.parts[0].text;
      contexts.set(taskId, contextId);
      seen.turns.push({ taskId, contextId, message, metadata });
      await setup.beforeTask?.();
      if (text !== 'ping') {
        out.task(task);
        out.status('working');
      }
      const end = (state = 'completed', said?, cost?) => out.status(state, said, cost);
      await script({ ...out, text, message, metadata, end, progress: (said) => out.status('working', said) });
    },
    async cancelTask(taskId, bus) {
      seen.cancels.push(taskId);
      publisher(legacy, bus, taskId, contexts.get(taskId)).status('canceled', undefined, setup.costOnCancel);
    },
  };

  const app = express();
  const { server, url } = await listen(app);
  const endpoint = setup.endpoint ?? `${url}/rpc`;
  const about = { name: 'Remote', description: 'An agent', version: '1', capabilities: { streaming }, skills: [] };
  const modes = { defaultInputModes: ['*/*'], defaultOutputModes: ['*/*'] };
  const card = legacy
    ? { ...about, ...modes, url: endpoint, preferredTransport: binding, protocolVersion: '0.3.0' }
    : AgentCard.fromJSON({
        ...about,
        supportedInterfaces: [{ url: endpoint, protocolBinding: binding, protocolVersion: '1.0' }],
      });
  const requestHandler = new sdk.DefaultRequestHandler(card, new sdk.InMemoryTaskStore(), executor);
  const serve = binding === 'JSONRPC' ? handlers.jsonRpcHandler : handlers.restHandler;
  app
    .use((request, response, next) => {
      seen.headers.push(request.headers);
      if (request.headers.authorization === `Bearer ${AGENT_KEY}` || request.path.endsWith('.json')) next();
      else response.status(401).send(`Unknown key: ${request.headers.authorization}`);
    })
    .use('/.well-known/agent-card.json', handlers.agentCardHandler({ agentCardProvider: requestHandler }))
    .use('/rpc', serve({ requestHandler, userBuilder: handlers.UserBuilder.noAuthentication }));
  return { ...seen, url, server, entry: { id: 'remote', url, apiKey: AGENT_KEY } };
}
