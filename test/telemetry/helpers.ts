import { buffer } from 'node:stream/consumers';
import { SendMessageRequest } from '@a2a-js/sdk';
import { A2AService } from '@a2a-js/sdk/server/grpc';
import { Client, credentials, Metadata } from '@grpc/grpc-js';
import { expect } from '@jest/globals';
import { Agent, say } from '../support/agent.js';
import { listen } from '../support/loopback.js';
import { ADMIN_KEY, cleanUp, KEY, providerSettings, startProvider } from '../support/signalbox.js';

export const PROMPT = 'the-merger-closes-on-friday';

export function expectNothingPrivateIn(text: string) {
  for (const secret of [PROMPT, KEY, ADMIN_KEY, 'secret-of-']) expect(text).not.toContain(secret);
}

/** `a` fails with an error that quotes the prompt and its key, so the combo `both` ends at `b`. */
export async function failingPair(routing = {}) {
  const a = await startProvider(({ prompt, apiKey }) => ({ error: { status: 500, message: `${prompt} ${apiKey}` } }));
  const b = await startProvider(({ prompt }) => ({ text: prompt, usage: { inputTokens: 10, outputTokens: 5 } }));
  const providers = [providerSettings('a', a), providerSettings('b', b)];
  const combos = [{ id: 'both', strategy: 'priority', targets: ['a/m', 'b/m'] }];
  return { a, b, settings: { providers, combos, routing } };
}

/** Each sample by its name and labels. Every line must be in Prometheus's text format. */
export async function scrape(url: string) {
  const text = await (await new Agent(url, ADMIN_KEY).fetch('/metrics')).text();
  const samples: Record<string, number> = {};
  for (const line of text.split('\n').filter((line) => line && !/^# (HELP|TYPE) /.test(line))) {
    const [, series, value] = /^signalbox_(\w+(?:\{(?:\w+="(?:[^"\\]|\\.)*",?)+\})?) (\S+)$/.exec(line) ?? [];
    if (!series || series in samples) throw new Error(`Not a new sample: ${line}`);
    samples[series] = Number(value);
  }
  return { text, samples };
}

/** An OTLP collector on loopback. */
export async function startCollector() {
  const posts: { path?: string; headers: any; body: Buffer }[] = [];
  const { server, url } = await listen((request, response) => {
    void buffer(request).then((body) => {
      posts.push({ path: request.url, headers: request.headers, body });
      response.end();
    });
  });
  const valueOf = (value) => value.arrayValue?.values.map(valueOf) ?? Object.values(value)[0];
  const spans = () =>
    posts
      .flatMap(({ body }) => JSON.parse(body.toString()).resourceSpans)
      .flatMap(({ scopeSpans }) => scopeSpans)
      .flatMap(({ spans }) => spans)
      .map((span) => ({
        ...span,
        attributes: Object.fromEntries(span.attributes.map(({ key, value }) => [key, valueOf(value)])),
      }));
  const env = { OTEL_EXPORTER_OTLP_ENDPOINT: url, OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json' };
  return { server, url, env, posts, spans };
}

/** Ways to send a message with these headers. Each waits for the task, and gives the request id of the reply. */
export function doorsOf({ agent, grpcPort }: { agent: Agent; grpcPort?: number }) {
  const idOf = async (pending: Promise<Response>) => {
    const response = await pending;
    await response.text();
    return response.headers.get('x-request-id');
  };
  const post = (path: string, body: object, headers) =>
    idOf(
      agent.fetch(path, {
        method: 'POST',
        body: JSON.stringify(body),
        headers: { 'content-type': 'application/json', ...headers },
      }),
    );
  const create = { jsonrpc: '2.0', id: 1, method: 'task.create', params: { messages: [{ content: 'Hi' }] } };
  return {
    jsonRpc: (headers) => idOf(agent.post('SendMessage', say('Hi'), headers)),
    stream: (headers) => idOf(agent.post('SendStreamingMessage', say('Hi'), headers)),
    rest: (headers) => post('/a2a/rest/message:send', say('Hi'), { 'a2a-version': '1.0', ...headers }),
    taskApi: (headers) => post('/api/a2a', create, { accept: 'text/event-stream', ...headers }),
    eventSource: (headers) =>
      idOf(
        agent.fetch('/api/a2a?method=task.create&message=Hi', { headers: { accept: 'text/event-stream', ...headers } }),
      ),
    grpc: (headers) =>
      new Promise((resolve) => {
        const client = new Client(`127.0.0.1:${grpcPort}`, credentials.createInsecure());
        cleanUp(() => client.close());
        const { path, requestSerialize, responseDeserialize } = A2AService.sendMessage;
        const request = SendMessageRequest.fromJSON(say('Hi'));
        const given = Metadata.fromHttp2Headers({ authorization: `Bearer ${KEY}`, ...headers });
        let heard: Metadata;
        client
          .makeUnaryRequest(path, requestSerialize, responseDeserialize, request, given, (error) =>
            resolve((error?.metadata ?? heard).get('x-request-id')[0]),
          )
          .on('metadata', (metadata) => (heard = metadata));
      }),
  };
}
