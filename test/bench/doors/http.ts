import { postForEvents, postForJson, type Post } from '../http.js';
import { answerOf, type Caller, type Door, type Exchange, type Heard, type Question, standard } from './door.js';

const EVENTS = 'text/event-stream';
const V1 = { 'a2a-version': '1.0' };

type Headers = Record<string, string>;
type Request = [path: string, body: object, headers?: Headers];

function post({ key }: Caller, [path, body, headers]: Request, accept: string): Post {
  return {
    path,
    headers: { authorization: `Bearer ${key}`, 'content-type': 'application/json', accept, ...headers },
    body: JSON.stringify(body),
  };
}

function resultOf(reply: any): any {
  if (reply.error) throw new Error(JSON.stringify(reply.error));
  return reply.result ?? reply.params ?? reply;
}

export async function call(caller: Caller, request: Request): Promise<any> {
  return resultOf(await postForJson(caller.connection, post(caller, request, 'application/json')));
}

export function events(caller: Caller, request: Request, read: (result: any) => Heard): Exchange {
  return (hear) =>
    postForEvents(caller.connection, post(caller, request, EVENTS), (data) => hear(read(resultOf(JSON.parse(data)))));
}

export function get({ connection, key }: Caller, path: string): Promise<any> {
  return postForJson(connection, { method: 'GET', path, headers: { authorization: `Bearer ${key}` } });
}

function door(request: (question: Question, streamed: boolean) => Request, read: (result: any) => Heard) {
  return {
    send: (caller, question) => answerOf(async (hear) => hear(read(await call(caller, request(question, false))))),
    stream: (caller, question, onChunk) => answerOf(events(caller, request(question, true), read), onChunk),
  } satisfies Door;
}

export function rpc(method: string, params: object, headers?: Headers, path = '/a2a'): Request {
  return [path, { jsonrpc: '2.0', id: 1, method, params }, headers];
}

export function rpcV1(method: string, params: object, headers?: Headers): Request {
  return rpc(method, params, { ...V1, ...headers });
}

export function said({ messageId, text, contextId, metadata }: Question) {
  return { message: { messageId, contextId, role: 'ROLE_USER', parts: [{ text }] }, metadata };
}

export function wrapped({ task, statusUpdate, artifactUpdate }: any): Heard {
  return standard(task ?? statusUpdate ?? artifactUpdate);
}

function omniRouteParams({ text }: Question) {
  return { skill: 'smart-routing', messages: [{ role: 'user', content: text }] };
}

function omniRouteResult({ task, chunk, artifacts }: any): Heard {
  if (chunk) return { text: chunk.content, append: true };
  return { text: artifacts?.[0].content, state: task.state };
}

const verb = (streamed: boolean) => (streamed ? 'stream' : 'send');

export const jsonRpcV1 = door(
  (question, streamed) => rpcV1(streamed ? 'SendStreamingMessage' : 'SendMessage', said(question)),
  wrapped,
);

export const jsonRpcV03 = door(({ messageId, text }, streamed) => {
  const message = { kind: 'message', messageId, role: 'user', parts: [{ kind: 'text', text }] };
  return rpc(`message/${verb(streamed)}`, { message, configuration: { blocking: true } });
}, standard);

export const restV1 = door(
  (question, streamed) => [`/a2a/rest/message:${verb(streamed)}`, said(question), V1],
  wrapped,
);

export const restV03 = door(({ messageId, text }, streamed) => {
  const message = { messageId, role: 'ROLE_USER', content: [{ text }] };
  return [`/a2a/rest/v1/message:${verb(streamed)}`, { message, configuration: { blocking: true } }];
}, wrapped);

export const omniRoute = door(
  (question, streamed) => rpc(`message/${verb(streamed)}`, omniRouteParams(question)),
  omniRouteResult,
);

/** `task.create` does not wait, so only its stream gives the answer. */
export const taskMethods = {
  stream: door((question) => rpc('task.create', omniRouteParams(question), {}, '/api/a2a'), omniRouteResult).stream,
};

export const mcp = {
  send: door(
    ({ text }) => rpc('tools/call', { name: 'smart-routing', arguments: { message: text } }, {}, '/mcp'),
    ({ structuredContent }) => structuredContent,
  ).send,
};
