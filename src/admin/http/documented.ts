import { applyDecorators, Header, HttpCode, SetMetadata } from '@nestjs/common';
import type { JsonObject } from '../../common/json.js';
import type { Class } from '../../common/validation.js';

export const ROUTE_DOC = 'signalbox:route-doc';

export interface RouteDoc {
  summary: string;
  description?: string;
  /** Of a success. Default: 200, or 204 without a `response`. */
  status?: number;
  /** The JSON Schema of a success. */
  response?: JsonObject;
  /** Default: `application/json`. */
  mediaType?: string;
  /** A text format that the reply may have instead. */
  alsoAs?: string;
  /** A request body that works as it stands. */
  example?: JsonObject;
  /** An example for each parameter in the path. */
  params?: Record<string, string>;
  /** What each status means, beyond bad input and a missing or insufficient key. */
  errors?: Record<number, string>;
  /** Only for a route that does not read them with `@JsonBody` or `@QueryParams`. */
  body?: Class;
  query?: Class;
  /** For a body whose decoder is not one class. */
  bodySchema?: JsonObject;
}

export function statusOf({ status, response }: RouteDoc): number {
  return status ?? (response ? 200 : 204);
}

/** Describes a route in the OpenAPI document, and gives it the status that it states. No cache may keep its reply. */
export function Documented(doc: RouteDoc): MethodDecorator {
  return applyDecorators(SetMetadata(ROUTE_DOC, doc), HttpCode(statusOf(doc)), Header('Cache-Control', 'no-store'));
}
