import { once } from 'node:events';
import { createServer, type IncomingMessage, type RequestListener, type Server, type ServerResponse } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { type INestApplication, Module, type Type } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import cors from 'cors';
import type { Express } from 'express';
import { PublicAddress } from './agent-card/public-address.js';
import { Authenticator } from './auth/authenticator.js';
import { isLoopback } from './auth/local-request.js';
import { messageOf, StartupError } from './common/errors.js';
import { LAST_REPLIES, sendJson } from './common/http.js';
import { requestIdOf } from './common/request-id.js';
import { boundOnceWritten } from './common/unread-replies.js';
import type { Config } from './config/config.js';
import { originOf, prefixOf } from './config/public-url.js';
import { readCertificate } from './config/tls.js';
import { McpHandler } from './mcp/mcp-handler.js';
import type { GrpcServer } from './rpc/grpc/grpc-server.js';
import { JsonRpcHandler } from './rpc/json-rpc-handler.js';
import { Operations } from './rpc/operations.js';
import { RestHandler } from './rpc/rest/rest-handler.js';
import { SignalboxModule } from './signalbox.module.js';
import { importSkills, isSkillClass } from './skills/skill-modules.js';
import { TaskRecovery } from './tasks/engine/task-recovery.js';
import { Log } from './telemetry/log.js';
import { NestLogger } from './telemetry/nest-logger.js';

export interface RunningServer {
  /** The listening address. */
  url: string;
  /** The port that gRPC listens on, if `GRPC_PORT` is set. */
  grpcPort?: number;
  app: INestApplication;
  /** Stops accepting, lets running tasks finish within the grace period, and flushes the database. */
  close(): Promise<void>;
}

/** Longer than the usual load balancer's minute, so that it never reuses a connection as we close it. */
const KEEP_ALIVE = 75_000;

type Middleware = (request: IncomingMessage, response: ServerResponse, unhandled: () => void) => void;

@Module({})
class ServerModule {}

/** The standalone server. `extensions` are `@Skill` classes and Nest modules, beside those that `skills` lists. */
export async function startServer(config: Config, extensions: Type[] = []): Promise<RunningServer> {
  const certificate = config.tls && readCertificate(config.tls);
  const classes = [...extensions, ...(await importSkills(config.skills))];
  const root = {
    module: ServerModule,
    imports: [SignalboxModule.forRoot(config), ...classes.filter((type) => !isSkillClass(type))],
    providers: classes.filter(isSkillClass),
  };
  const app = await NestFactory.create(root, { logger: false, abortOnError: false, bodyParser: false });
  app.useLogger(new NestLogger(app.get(Log)));
  const server = certificate
    ? createTlsServer({ ...certificate, keepAliveTimeout: KEEP_ALIVE })
    : createServer({ keepAliveTimeout: KEEP_ALIVE });
  let grpc: GrpcServer | undefined;
  let grpcPort: number | undefined;
  try {
    await app.init();
    if (app.get(Authenticator).keyless && !isLoopback(config.host)) {
      throw new StartupError(
        `Without a key the server listens only on loopback. Set SIGNALBOX_API_KEY to use HOST=${config.host}.`,
      );
    }
    if (config.grpcPort !== undefined) {
      grpc = await loadGrpc(app, config);
      grpcPort = await grpc.listen(config.host, config.grpcPort, certificate);
      app.get(PublicAddress).grpcListensOn(grpcPort);
    }
    server.on('request', withCors(dispatcher(app, config), config));
    await listen(server, config);
    app.get(PublicAddress).listensOn(server);
  } catch (error) {
    grpc?.closeAllConnections();
    await app.close().catch(() => undefined);
    throw error;
  }
  let closing: Promise<void> | undefined;
  return {
    url: originOf(config.host, (server.address() as AddressInfo).port, config.tls),
    grpcPort,
    app,
    close: () => (closing ??= close(server, grpc, app)),
  };
}

/** A server without gRPC does not pay for loading it. */
async function loadGrpc(app: INestApplication, config: Config): Promise<GrpcServer> {
  const { GrpcServer } = await import('./rpc/grpc/grpc-server.js');
  return new GrpcServer(app.get(Authenticator), app.get(Operations), config);
}

/** Sends `/a2a`, `/a2a/rest` and `/mcp` straight to their handlers, and all else through Express. */
function dispatcher(app: INestApplication, { publicUrl }: Config): RequestListener {
  const rpc = app.get(JsonRpcHandler);
  const rest = app.get(RestHandler);
  const mcp = app.get(McpHandler);
  const instance = (app.getHttpAdapter().getInstance() as Express).disable('x-powered-by');
  const routes = instance.router.stack.flatMap(({ route }) => route?.path ?? []);
  const prefix = prefixOf(publicUrl, routes);
  const express: RequestListener = (request, response) => {
    boundOnceWritten(response.setHeader('X-Request-Id', requestIdOf(request.headers)));
    (instance as unknown as Middleware)(request, response, () => refuseUrl(response));
  };
  return (request, response) => {
    // Some proxies strip the public path and some pass it on.
    if (prefix && request.url?.startsWith(`${prefix}/`)) request.url = request.url.slice(prefix.length);
    if (request.url === '/a2a') void rpc.handle(request, response);
    else if (request.url?.startsWith('/a2a/rest/')) void rest.handle(request, response);
    else if (request.url === '/mcp') void mcp.handle(request, response);
    else express(request, response);
  };
}

/** Keys travel in a header, never in a cookie, so no credentials are allowed. */
function withCors(listener: RequestListener, { cors: { origins } }: Config): RequestListener {
  if (origins.length === 0) return listener;
  const exposedHeaders = [
    'Retry-After',
    'WWW-Authenticate',
    'X-Request-Id',
    'A2A-Extensions',
    'X-A2A-Extensions',
    'ETag',
    'Mcp-Session-Id',
  ];
  const middleware = cors({ origin: origins.includes('*') ? '*' : origins, exposedHeaders, maxAge: 600 });
  return (request, response) => middleware(request, response, () => listener(request, response));
}

/** Nest answers every URL that Express can parse. For the rest, Express would send a page of HTML. */
function refuseUrl(response: ServerResponse): void {
  if (response.headersSent) response.destroy();
  else sendJson(response, 400, { error: 'The URL is not valid' });
}

async function listen(server: Server, { host, port }: Config): Promise<void> {
  try {
    await once(server.listen({ host, port, backlog: 4096 }), 'listening');
  } catch (error) {
    throw new StartupError(`Cannot listen on ${originOf(host, port)}: ${messageOf(error)}. Set HOST and PORT.`);
  }
}

async function close(server: Server, grpc: GrpcServer | undefined, app: INestApplication): Promise<void> {
  const closed = Promise.all([once(server.close(), 'close'), grpc?.close()]);
  await app.get(TaskRecovery).drain();
  server.closeIdleConnections();
  const deadline = setTimeout(() => {
    server.closeAllConnections();
    grpc?.closeAllConnections();
  }, LAST_REPLIES);
  await closed;
  clearTimeout(deadline);
  await app.close();
}
