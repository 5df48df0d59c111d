import { Injectable } from '@nestjs/common';
import { DiscoveryService } from '@nestjs/core';
import { controllersWithArea } from '../../agent-card/api-area.decorator.js';
import type { JsonObject } from '../../common/json.js';
import { VERSION } from '../../common/version.js';
import { Config } from '../../config/config.js';
import { SkillRegistry } from '../../skills/skill-registry.js';
import { a2aSchemas } from './a2a-schemas.js';
import { bindingEndpoints } from './binding-endpoints.js';
import { documentedIn } from './controller-endpoints.js';
import { discoveryEndpoints } from './discovery-endpoints.js';
import { ERROR, operationOf } from './operation.js';
import { rpcEndpoints } from './rpc-endpoints.js';

const INFO = {
  title: 'Signalbox',
  version: VERSION,
  description: 'A durable A2A server that routes LLM work. The routes under `/api/admin` need an admin key.',
  license: { name: 'MIT', identifier: 'MIT' },
};

const KEY = {
  type: 'http',
  scheme: 'bearer',
  description: 'A key, or a JWT from a configured issuer. A server without keys needs neither.',
};

/** The OpenAPI document. Like the catalog, it leaves out controllers without an `@ApiArea`, such as a host's. */
@Injectable()
export class ApiDocument {
  constructor(
    private readonly discovery: DiscoveryService,
    private readonly skills: SkillRegistry,
    private readonly config: Config,
  ) {}

  at(baseUrl: string): JsonObject {
    const { defaultSkill } = this.config;
    const endpoints = [rpcEndpoints, bindingEndpoints, discoveryEndpoints].flatMap((list) => list(defaultSkill));
    const tags = new Map<string, JsonObject>();
    for (const { controller, area } of controllersWithArea(this.discovery)) {
      tags.set(area.id, { name: area.id, description: area.description });
      endpoints.push(...documentedIn(controller, area.id));
    }
    const paths: Record<string, JsonObject> = {};
    for (const endpoint of endpoints)
      (paths[endpoint.path] ??= {})[endpoint.method.toLowerCase()] = operationOf(endpoint);
    return {
      openapi: '3.1.0',
      info: INFO,
      servers: [{ url: baseUrl }],
      tags: [...tags.values()],
      paths,
      components: { securitySchemes: { key: KEY }, schemas: { Error: ERROR, ...a2aSchemas(this.skills.all()) } },
    };
  }
}
