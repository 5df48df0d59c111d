import type { IncomingHttpHeaders } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect } from '@jest/globals';
import { say } from '../support/agent.js';
import { listen } from '../support/loopback.js';
import { eventually } from '../support/waiting.js';

export interface Hit {
  path: string;
  headers: IncomingHttpHeaders;
  body: any;
  /** The sender's connection for it has closed, or the reply is out. */
  over: boolean;
}

/** A webhook on loopback. `answer` gives the status of each reply, and may hold it back. */
export async function startReceiver(
  answer: (hit: Hit, count: number) => number | Promise<number> = () => 200,
  headers = {},
) {
  const hits: Hit[] = [];
  const { port, host } = await listen((request, response) => {
    json(request)
      .then(async (body) => {
        const hit = { path: request.url!, headers: request.headers, body, over: false };
        response.on('close', () => (hit.over = true));
        response.writeHead(await answer(hit, hits.push(hit)), headers).end();
      })
      .catch(() => response.destroy());
  });
  return {
    hits,
    port,
    host,
    url: `http://${host}/hook`,
    got: (count: number) => eventually(() => expect(hits.length).toBeGreaterThanOrEqual(count)),
    heard: (state: string) => eventually(() => expect(statesIn(hits)).toContain(state)),
  };
}

export const never = () => new Promise<number>(() => undefined);

/** The state in a notification or stream event of either version, in 0.3's spelling. */
export function stateIn(body): string | undefined {
  const { status } = body.task ?? body.statusUpdate ?? body;
  return status?.state.replace('TASK_STATE_', '').replace('_', '-').toLowerCase();
}

export function statesIn(hits: Hit[]) {
  return hits.flatMap(({ body }) => stateIn(body) ?? []);
}

export function allowing(...receivers: { host: string }[]) {
  return { push: { allow: receivers.map(({ host }) => host) } };
}

/** The params of a 1.0 send that returns at once and has an inline config. */
export function sayWithPush(config: object, metadata?: object, message?: object) {
  return {
    ...say('Hi', metadata, message),
    configuration: { returnImmediately: true, taskPushNotificationConfig: config },
  };
}
