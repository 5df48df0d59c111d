import { STATUS_CODES } from 'node:http';
import { jsonSchemaOf } from '../../common/json-schema.js';
import type { JsonObject } from '../../common/json.js';
import { type RouteDoc, statusOf } from '../http/documented.js';
import { described, shape, string } from '../http/schemas.js';

/** All that is known of one method on one path. */
export interface Endpoint extends RouteDoc {
  method: string;
  /** With its parameters in braces. */
  path: string;
  /** The id of its API area. */
  area: string;
  access: 'public' | 'key' | 'admin';
  // For the A2A doors, whose decoders are not one class each:
  querySchema?: JsonObject;
  errorSchema?: JsonObject;
  examples?: Record<string, JsonObject>;
  /** Optional request headers, and what each does. */
  headers?: Record<string, string>;
}

export const ERROR = shape({ error: string }, { field: described(string, 'The path of the value that is wrong.') });

export function ref(name: string): JsonObject {
  return { $ref: `#/components/schemas/${name}` };
}

/** An OpenAPI Operation Object. */
export function operationOf(endpoint: Endpoint): JsonObject {
  const {
    method,
    path,
    area,
    access,
    summary,
    description,
    body,
    example,
    examples = example && { example },
  } = endpoint;
  const schema = body ? { ...jsonSchemaOf(body), additionalProperties: false } : endpoint.bodySchema;
  return {
    operationId:
      method.toLowerCase() +
      path.replace(/\{(\w+)\}/g, 'by-$1').replace(/\W+(\w)/g, (_all, first: string) => first.toUpperCase()),
    tags: [area],
    summary,
    description,
    security: { public: [], key: [{ key: [] }], admin: [{ key: ['admin'] }] }[access],
    parameters: parametersOf(endpoint),
    requestBody: schema && {
      required: true,
      content: { 'application/json': { schema, examples: examples && mapValues(examples, (value) => ({ value })) } },
    },
    responses: responsesOf(endpoint),
  };
}

function parametersOf({ path, params, query, querySchema, headers = {} }: Endpoint): JsonObject[] {
  const { properties = {}, required = [] } = (query ? jsonSchemaOf(query) : (querySchema ?? {})) as {
    properties?: Record<string, JsonObject>;
    required?: string[];
  };
  return [
    ...Array.from(path.matchAll(/\{(\w+)\}/g), ([, name = '']) => {
      return { name, in: 'path', required: true, schema: string, example: params?.[name] };
    }),
    ...Object.entries(properties).map(([name, { description, ...schema }]) => {
      // A list is one value with commas.
      return { name, in: 'query', required: required.includes(name), description, schema, explode: false };
    }),
    ...Object.entries(headers).map(([name, description]) => ({ name, in: 'header', description, schema: string })),
  ];
}

function responsesOf(endpoint: Endpoint): JsonObject {
  const { access, response, mediaType = 'application/json', alsoAs, errorSchema = ref('Error') } = endpoint;
  const status = statusOf(endpoint);
  const errors: Record<string, string> = {
    ...((endpoint.body ?? endpoint.query) && { 400: 'A value is wrong, and `field` names it.' }),
    ...(access !== 'public' && { 401: 'The key is missing or not valid.' }),
    ...(access === 'admin' && { 403: 'This needs an admin key.' }),
    ...endpoint.errors,
    default: 'Any other refusal. Where waiting helps, `Retry-After` says how long.',
  };
  return {
    [status]: {
      description: STATUS_CODES[status],
      content: response && { [mediaType]: { schema: response }, ...(alsoAs && { [alsoAs]: { schema: string } }) },
    },
    ...mapValues(errors, (description) => ({ description, content: { 'application/json': { schema: errorSchema } } })),
  };
}

function mapValues<T>(record: Record<string, T>, change: (value: T) => unknown): JsonObject {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value)]));
}
