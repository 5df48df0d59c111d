import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { cleanUp } from '../support/signalbox.js';

export const HUB_TOKEN = 'hub-token-for-tests';
export const ORCHESTRATOR_TOKEN = 'orchestrator-token-for-tests';

const ENDINGS = ['completed', 'failed', 'canceled'];

/** A Conductor hub on loopback, written from the protocol as OmniRoute's client uses it. */
export class LoopbackHub {
  url = '';
  runners: any = [
    {
      id: 'r1',
      capabilities: { clis: [{ profile: 'codex', models: [{ id: 'm1' }, { id: 'm2' }] }], skills: ['review'] },
    },
    { id: 'r2', draining: true, capabilities: { clis: [{ profile: 'codex' }, { profile: 'claude' }] } },
    { id: 'r3', online: false, capabilities: { clis: [{ profile: 'asleep' }] } },
  ];
  readonly jobs = new Map<string, any>();
  readonly calls: { route: string; token?: string; cursor: string | null; body: any }[] = [];
  readonly streams = new Set<ServerResponse>();
  /** Sends the whole history, whatever the cursor. */
  replaysAll = false;
  /** Awaited between making a job and answering with its id. */
  beforeReply: ((id: string) => unknown) | undefined;
  /** Answers a route in the hub's place. */
  readonly overrides = new Map<string, (response: ServerResponse) => unknown>();

  private readonly frames: string[] = [];
  private readonly server = createServer((request, response) => void this.serve(request, response));
  private created = 0;

  static async start() {
    const hub = new LoopbackHub();
    await hub.comeUp();
    cleanUp(() => hub.goDown());
    return hub;
  }

  get env() {
    return { CONDUCTOR_HUB_URL: this.url, CONDUCTOR_HUB_TOKEN: HUB_TOKEN };
  }

  get lastEventId() {
    return String(this.frames.length);
  }

  async comeUp() {
    await once(this.server.listen(this.url ? Number(new URL(this.url).port) : 0, '127.0.0.1'), 'listening');
    this.url = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  async goDown() {
    const closed = new Promise((resolve) => this.server.close(resolve));
    this.server.closeAllConnections();
    await closed;
  }

  callsTo(route: string) {
    return this.calls.filter((call) => call.route === route);
  }

  /** Makes a job, as any of the hub's clients may. */
  create(mode = 'solo', at = new Date()) {
    const id = `job-${++this.created}`;
    this.jobs.set(id, { id, status: 'submitted' });
    this.emit('task.created', { task_id: id, mode, from: 'orchestrator' }, at);
    return id;
  }

  end(id: string, status: string, manifest?: object) {
    this.jobs.set(id, { id, status, manifest });
    this.emit(`task.${status}`, { task_id: id, manifest });
  }

  emit(type: string, payload: object, at = new Date()) {
    const id = String(this.frames.length + 1);
    this.send(`id: ${id}\nevent: ${type}\ndata: ${JSON.stringify({ id, type, ts: at.toISOString(), payload })}\n\n`);
  }

  send(frame: string) {
    this.frames.push(frame);
    for (const stream of this.streams) stream.write(frame);
  }

  private async serve(request: IncomingMessage, response: ServerResponse) {
    const { pathname, searchParams } = new URL(request.url!, this.url);
    const route = `${request.method} ${pathname}`;
    const sent = await text(request).catch(() => '');
    const [body, cursor] = [sent && JSON.parse(sent), searchParams.get('last_event_id')];
    const token = request.headers.authorization?.replace('Bearer ', '');
    this.calls.push({ route, token, cursor, body });
    const reply = (status: number, value: unknown) => response.writeHead(status).end(JSON.stringify(value));

    if (this.overrides.has(route)) return this.overrides.get(route)!(response);
    if (token !== HUB_TOKEN && !(token === ORCHESTRATOR_TOKEN && route === 'POST /v1/tasks')) return reply(401, {});
    if (route === 'GET /v1/runners') return reply(200, this.runners);
    if (route === 'GET /v1/events') {
      response.writeHead(200, { 'content-type': 'text/event-stream' });
      response.write(`: connected\n\n${this.frames.slice(this.replaysAll ? 0 : Number(cursor)).join('')}`);
      return this.streams.add(response.on('close', () => this.streams.delete(response)));
    }
    if (route === 'POST /v1/tasks') {
      const id = this.create(body.mode);
      await this.beforeReply?.(id);
      return reply(201, { id });
    }
    const job = this.jobs.get(pathname.split('/')[3] ?? '');
    if (!job) return reply(404, { error: 'not found' });
    if (request.method === 'GET') return reply(200, job);
    if (ENDINGS.includes(job.status)) return reply(409, { error: 'already over' });
    this.end(job.id, 'canceled');
    return reply(200, {});
  }
}
