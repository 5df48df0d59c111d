import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import { SignalboxModule } from '../../src/index.js';
import { adminOf, rest } from '../admin/helpers.js';
import { listen } from '../support/loopback.js';
import { spawnSignalbox } from '../support/process.js';
import { cleanUp, KEY, startSignalbox, temporaryFolder } from '../support/signalbox.js';
import { connect, heldSkill, post, toolCall } from './helpers.js';

const PING = { id: 1, method: 'ping' };
const HEALTH = ['health-report', { message: 'How are things?' }] as const;

const withKey = (grants: object) => ({ keys: [{ id: 'limited', secret: 'limited-key-for-tests', ...grants }] });

describe('access to /mcp', () => {
  it('needs a key', async () => {
    const { url } = await startSignalbox();
    await expect(connect(url, null)).rejects.toMatchObject({ code: 401 });
    const response = await post(url, PING, { authorization: 'Bearer wrong' });
    expect([response.status, response.headers.get('www-authenticate')]).toEqual([401, 'Bearer realm="signalbox"']);
  });

  it("takes a JWT, with its issuer's grants", async () => {
    const { privateKey, publicKey } = await generateKeyPair('ES256');
    const keys = JSON.stringify({ keys: [await exportJWK(publicKey)] });
    const { url: issuer } = await listen((_request, response) => response.end(keys));
    const issuers = [{ id: 'corp', issuer, jwksUrl: issuer, audience: 'box', skills: ['health-report'] }];
    const { url } = await startSignalbox({ settings: { issuers } });
    const claims = { iss: issuer, aud: 'box', sub: 'team', exp: Date.now() / 1000 + 300 };
    const token = await new SignJWT(claims).setProtectedHeader({ alg: 'ES256' }).sign(privateKey);
    const { names, call } = await connect(url, token);
    expect(await names()).toEqual(['health-report', 'omniroute_explain_route']);
    expect((await call(...HEALTH)).isError).toBe(false);
    await expect(call('cost-analysis', { message: 'Hi' })).rejects.toMatchObject({ code: 403 });
  });

  it('is only for local requests on a server without keys', async () => {
    const env = { SIGNALBOX_API_KEY: undefined, SIGNALBOX_ADMIN_KEY: undefined };
    const { url } = await startSignalbox({ env, settings: { keys: [] } });
    expect((await (await connect(url, null)).call(...HEALTH)).isError).toBe(false);
    expect((await post(url, PING, { origin: 'https://site.example' })).status).toBe(403);
  });

  it("is under the key's limits", async () => {
    const { skills, running } = heldSkill();
    const settings = withKey({ rateLimit: { concurrency: 1, requestsPerMinute: 3 } });
    const { url } = await startSignalbox({ skills, settings });
    const send = (message) => post(url, message, { authorization: `Bearer ${settings.keys[0]!.secret}` });
    await send(toolCall(1, 'hold', { message: 'it' }, { progressToken: 1 }));
    await running('it');
    expect((await send(toolCall(2, ...HEALTH))).status).toBe(429);
    expect((await send(PING)).status).toBe(200);
    const { status, headers } = await send(PING);
    expect([status, headers.has('retry-after')]).toEqual([429, true]);
  });

  it('is switched off with A2A', async () => {
    const { url } = await startSignalbox();
    const { call } = await connect(url);
    await adminOf(url)('PATCH', 'settings', { a2aEnabled: false });
    await expect(call(...HEALTH)).rejects.toMatchObject({ code: 503 });
    await adminOf(url)('PATCH', 'settings', { a2aEnabled: true });
    expect((await call(...HEALTH)).isError).toBe(false);
  });
});

describe('the transport', () => {
  it('says what is wrong with a request', async () => {
    const { url } = await startSignalbox();
    for (const [message, headers, status, code, words] of [
      ['{', {}, 400, -32700, 'Parse error'],
      [JSON.stringify([PING]), {}, 400, -32600, 'batches'],
      [{ id: 1 }, {}, 400, -32600, 'JSON-RPC'],
      [PING, { 'mcp-protocol-version': '1999-01-01' }, 400, -32600, '1999-01-01'],
      [{ id: 1, method: 'resources/read' }, {}, 200, -32601, 'not found'],
      [{ id: 1, method: 'tools/call', params: {} }, {}, 200, -32602, 'params.name'],
      [{ id: 1, method: 'initialize', params: {} }, {}, 200, -32602, 'params.protocolVersion'],
      [toolCall(1, 'health-report', { message: 'x'.repeat(9e6) }), {}, 413, -32600, '8 MB'],
    ] as const) {
      const response = await post(url, message, headers);
      const { error }: any = await response.json();
      expect([response.status, error]).toEqual([status, { code, message: expect.stringContaining(words) }]);
    }
    for (const method of ['GET', 'DELETE']) expect((await rest(url)(`${method} /mcp`)).status).toBe(405);
  });

  it('is in the catalog and the OpenAPI document', async () => {
    const { url } = await startSignalbox();
    expect((await rest(url)('GET /catalog/api/mcp/SKILL.md')).body).toContain('/mcp');
    expect((await rest(url)('GET /openapi.json')).body.paths['/mcp'].post.tags).toEqual(['mcp']);
  });

  it("works under a host application's prefix and body parser", async () => {
    const databaseUrl = `sqlite:${join(temporaryFolder(), 'db.sqlite')}`;
    @Module({ imports: [SignalboxModule.forRoot({ databaseUrl, logLevel: 'silent', apiKey: KEY })] })
    class Host {}
    const app = await NestFactory.create(Host, { logger: false, abortOnError: false });
    await app.setGlobalPrefix('host').listen(0, '127.0.0.1');
    cleanUp(() => app.close());
    const { call } = await connect(`${await app.getUrl()}/host`);
    const reports: unknown[] = [];
    for (const options of [{}, { onprogress: (report) => reports.push(report) }])
      expect((await call(...HEALTH, options)).structuredContent.state).toBe('completed');
    expect(reports).not.toEqual([]);
  });

  it('loads no protocol SDK until the first MCP call, and keeps a session through a restart', async () => {
    const folder = temporaryFolder();
    const log = join(folder, 'imports.log');
    const hooks = new URL('fixtures/log-imports.js', import.meta.url).href;
    const first = await spawnSignalbox({ folder, env: { NODE_OPTIONS: `--import=${hooks}`, IMPORT_LOG: log } });
    await first.agent.send('Hi', { skill: 'health-report' });
    await rest(first.url)('GET /openapi.json');
    expect(readFileSync(log, 'utf8')).toContain('/mcp/mcp-handler.js');
    expect(readFileSync(log, 'utf8')).not.toMatch(/@modelcontextprotocol|@a2a-js|@grpc|@bufbuild/);

    let { url } = first;
    const { call } = await connect(url, KEY, { fetch: (_url, init) => fetch(`${url}/mcp`, init) });
    expect(readFileSync(log, 'utf8')).toContain('@modelcontextprotocol');
    await first.crash();
    ({ url } = await startSignalbox({ folder }));
    expect((await call(...HEALTH)).isError).toBe(false);
  });
});
