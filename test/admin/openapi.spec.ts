import { describe, expect, it } from '@jest/globals';
import { Controller, Get, Module } from '@nestjs/common';
import { Validator } from '@seriousme/openapi-schema-validator';
import formats from 'ajv-formats';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { Agent } from '../support/agent.js';
import { ADMIN_KEY, KEY, startSignalbox, startWithProvider } from '../support/signalbox.js';
import { rest } from './helpers.js';

async function documentAt(url: string) {
  const { body: document } = await rest(url, null)('GET /openapi.json');
  const operations = Object.entries<any>(document.paths).flatMap(([path, item]) =>
    Object.entries<any>(item).map(([method, operation]) => ({ method: method.toUpperCase(), path, ...operation })),
  );
  const ajv = formats.default(new Ajv2020({ strict: false }));
  const faultsOf = (schema, value) =>
    ajv.validate({ ...schema, components: document.components }, value) ? [] : ajv.errors;
  return { document, operations, faultsOf };
}

/** Fills in the path from the examples, or else with `id`. */
function urlOf({ path, parameters }, id: string) {
  const query = parameters.filter((parameter) => parameter.in === 'query' && parameter.required);
  const filled = path.replace(
    /\{(\w+)\}/g,
    (_all, name) => parameters.find((found) => found.name === name).example ?? id,
  );
  return `${filled}?${query.map(({ name, schema }) => `${name}=${schema.examples[0]}`).join('&')}`;
}

describe('the OpenAPI document', () => {
  it('is valid, and names each operation once', async () => {
    const { document, operations } = await documentAt((await startSignalbox()).url);
    expect(await new Validator().validate(document)).toEqual({ valid: true });
    expect(new Set(operations.map(({ operationId }) => operationId)).size).toBe(operations.length);
  });

  it('covers every route that the server has', async () => {
    const { url, app } = await startSignalbox();
    const { operations } = await documentAt(url);
    const routes = app
      .getHttpAdapter()
      .getInstance()
      .router.stack.flatMap(({ route }) => route ?? []);
    const undocumented = routes.filter(({ path, methods }) => {
      const [start, wildcard] = path
        .replace(/\/$/, '')
        .replace(/:(\w+)/g, '{$1}')
        .split('*');
      const atPath = operations.filter((found) => (wildcard ? found.path.startsWith(start) : found.path === start));
      return !atPath.some(({ method }) => methods[method.toLowerCase()]);
    });
    expect(routes.length).toBeGreaterThan(40);
    expect(undocumented.map(({ path }) => path)).toEqual([]);
  });

  it("gives the public address and each skill's options, and none of a host's routes", async () => {
    @Controller('orders')
    class Orders {
      @Get() list() {
        return [];
      }
    }
    @Module({ controllers: [Orders] })
    class Host {}
    const { url } = await startSignalbox({ skills: [Host], env: { PUBLIC_URL: 'https://agents.example/box' } });
    const { document } = await documentAt(`${url}/box`);
    expect(document.servers).toEqual([{ url: 'https://agents.example/box' }]);
    expect((await rest(url)('GET /orders')).status).toBe(200);
    expect(document.paths['/orders']).toBeUndefined();
    expect(document.components.schemas['Options.smart-routing'].properties.budget).toMatchObject({ type: 'number' });
    const { schema } = document.paths['/api/admin/keys'].post.requestBody.content['application/json'];
    expect(schema.properties.budget).toMatchObject({ required: ['usd'], properties: { per: { default: 'month' } } });
  });

  it('tells the truth about which key each route needs', async () => {
    const { url } = await startSignalbox();
    for (const operation of (await documentAt(url)).operations) {
      const endpoint = `${operation.method} ${urlOf(operation, 'none')}`;
      const [needs] = operation.security;
      expect([endpoint, (await rest(url, null)(endpoint)).status]).toEqual([endpoint, needs ? 401 : 200]);
      if (needs?.key.includes('admin'))
        expect([endpoint, (await rest(url, KEY)(endpoint)).status]).toEqual([endpoint, 403]);
    }
  });

  it('has examples that run, and schemas that fit the replies', async () => {
    const { url, provider } = await startWithProvider();
    const admin = new Agent(url, ADMIN_KEY);
    const task = await admin.send('hi');
    const { operations, faultsOf } = await documentAt(url);
    // These need a task that is still running, a webhook, a failed delivery or a hub, and have tests of their own.
    const runnable = operations.filter(
      ({ path, operationId }) =>
        !/cancel|subscribe|pushNotification|retry|feed/.test(path) && operationId !== 'postApiA2aTasks',
    );
    const removals = runnable.filter(({ method }) => method === 'DELETE');
    for (const operation of [...runnable.filter((found) => !removals.includes(found)), ...removals.reverse()]) {
      const { method, path, requestBody, responses } = operation;
      const { schema, examples = { none: {} } } = requestBody?.content['application/json'] ?? {};
      for (const { value } of Object.values<any>(examples)) {
        if (requestBody) expect([path, faultsOf(schema, value)]).toEqual([path, []]);
        const body = JSON.stringify(value?.baseUrl ? { ...value, baseUrl: provider.baseUrl } : value);
        const [status, { content = {} }] = Object.entries<any>(responses)[0]!;
        const headers = { accept: Object.keys(content)[0] ?? '*/*' };
        const response = await admin.fetch(urlOf(operation, task.id), { method, body, headers });
        const text = await response.text();
        expect([method, path, response.status, response.ok || text]).toEqual([method, path, Number(status), true]);
        if (path !== '/openapi.json' && !path.startsWith('/docs')) expect(text).not.toMatch(/"error":\{|STATE_FAILED/);
        const type = response.headers.get('content-type')?.split(';')[0];
        if (type) expect([path, Object.keys(content)]).toEqual([path, expect.arrayContaining([type])]);
        if (type === 'application/json')
          expect([path, faultsOf(content[type].schema, JSON.parse(text))]).toEqual([path, []]);
      }
    }
  });
});

describe('Swagger UI', () => {
  it.each(['/docs', '/docs/'])('loads from this server alone at %s under a prefix', async (path) => {
    const { url } = await startSignalbox({ env: { PUBLIC_URL: 'https://agents.example/box' } });
    const page = await fetch(`${url}/box${path}`);
    const links = Array.from(
      (await page.text()).matchAll(/(?:src|href)="(?!data:)([^"]+)"/g),
      ([, link]) => new URL(link!, page.url).href,
    );
    expect(links).toEqual([`${url}/box/docs/swagger-ui.css`, `${url}/box/docs/swagger-ui-bundle.js`]);
    for (const link of links) expect(await (await fetch(link)).text()).toContain('swagger-ui');
    expect((await fetch(`${url}/box/docs/other.js`)).status).toBe(404);
  });
});
