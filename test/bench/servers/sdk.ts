/** The official SDK on Express: with its database store when SQLITE_FILE or POSTGRES_URL is set, and otherwise in memory. */
import { hash, timingSafeEqual } from 'node:crypto';
import { AgentCard } from '@a2a-js/sdk';
import { LegacyA2AService, legacyGrpcService } from '@a2a-js/sdk/compat/v0_3/server/grpc';
import { DefaultRequestHandler, InMemoryTaskStore, type TaskStore } from '@a2a-js/sdk/server';
import { DatabaseTaskStore } from '@a2a-js/sdk/server/database';
import { agentCardHandler, jsonRpcHandler, restHandler } from '@a2a-js/sdk/server/express';
import { A2AService, grpcService } from '@a2a-js/sdk/server/grpc';
import { Server, ServerCredentials } from '@grpc/grpc-js';
import Database from 'better-sqlite3';
import express, { type RequestHandler } from 'express';
import { Kysely, PostgresDialect, SqliteDialect } from 'kysely';
import pg from 'pg';
import { RelayingExecutor } from './sdk-executor.js';
import { Upstream } from './upstream.js';

const { HOST, PORT, GRPC_PORT, API_KEY, PROVIDER_URL, SQLITE_FILE, POSTGRES_URL, LEAN } = process.env;

function sqliteStore(file: string): TaskStore {
  const database = new Database(file);
  database.pragma('journal_mode = WAL');
  // The driver's default in WAL mode. It favours the SDK: Signalbox syncs every commit to disk.
  database.pragma('synchronous = NORMAL');
  return new DatabaseTaskStore(new Kysely({ dialect: new SqliteDialect({ database }) }));
}

function chosenStore(): TaskStore {
  if (SQLITE_FILE) return sqliteStore(SQLITE_FILE);
  if (!POSTGRES_URL) return new InMemoryTaskStore();
  const pool = new pg.Pool({ connectionString: POSTGRES_URL, max: 20 });
  return new DatabaseTaskStore(new Kysely({ dialect: new PostgresDialect({ pool }) }));
}

const expectedKey = hash('sha256', `Bearer ${API_KEY}`, 'buffer');
const hasKey = (authorization = '') => timingSafeEqual(hash('sha256', authorization, 'buffer'), expectedKey);

const requireKey: RequestHandler = (request, response, next) => {
  if (hasKey(request.headers.authorization)) next();
  else response.sendStatus(401);
};

const URLS = {
  JSONRPC: `http://${HOST}:${PORT}/a2a`,
  'HTTP+JSON': `http://${HOST}:${PORT}/a2a/rest`,
  GRPC: `${HOST}:${GRPC_PORT}`,
};

const card = AgentCard.fromJSON({
  name: 'SDK relay',
  supportedInterfaces: Object.entries(URLS).flatMap(([protocolBinding, url]) =>
    ['1.0', '0.3'].map((protocolVersion) => ({ url, protocolBinding, protocolVersion })),
  ),
  capabilities: { streaming: true },
});
const requestHandler = new DefaultRequestHandler(
  card,
  chosenStore(),
  new RelayingExecutor(new Upstream(PROVIDER_URL!), LEAN !== undefined),
);
const caller = { isAuthenticated: true, userName: 'caller' };
const httpOptions = { requestHandler, userBuilder: () => Promise.resolve(caller), legacyCompat: { enabled: true } };

const grpc = new Server({ 'grpc.enable_channelz': 0 });
const grpcOptions: Parameters<typeof grpcService>[0] = {
  requestHandler,
  userBuilder: ({ metadata }) =>
    hasKey(metadata.get('authorization').toString()) ? Promise.resolve(caller) : Promise.reject(new Error('No key')),
};
grpc.addService(A2AService, grpcService(grpcOptions));
grpc.addService(LegacyA2AService, legacyGrpcService(grpcOptions));
await new Promise((resolve) => grpc.bindAsync(URLS.GRPC, ServerCredentials.createInsecure(), resolve));

express()
  .disable('etag')
  .disable('x-powered-by')
  .use('/a2a/rest', requireKey, restHandler(httpOptions))
  // The SDK's own parser stops at 100 kB.
  .use('/a2a', requireKey, express.json({ limit: '8mb' }), jsonRpcHandler(httpOptions))
  .use('/.well-known/agent-card.json', agentCardHandler({ agentCardProvider: requestHandler }))
  .listen(Number(PORT), HOST!);
