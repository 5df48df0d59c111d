import type { IncomingMessage, ServerResponse } from 'node:http';
import { Injectable } from '@nestjs/common';
import { Authenticator } from '../../auth/authenticator.js';
import { excerpt, RequestError } from '../../common/errors.js';
import { closingOf, headersFor, HTTP_STATUS, sendJson } from '../../common/http.js';
import { isJsonObject } from '../../common/json.js';
import { requestedVersion } from '../../common/protocol-version.js';
import { SseStreams } from '../../streaming/sse-streams.js';
import { isStreamCall } from '../call.js';
import { echoExtensions } from '../extension-headers.js';
import { Operations } from '../operations.js';
import { readJson } from '../request-body.js';
import { pathFields, queryFields } from './routes.js';
import { chooseVersion } from './versions.js';

/** The HTTP+JSON binding, on Node's own request and response. */
@Injectable()
export class RestHandler {
  constructor(
    private readonly authenticator: Authenticator,
    private readonly operations: Operations,
    private readonly streams: SseStreams,
  ) {}

  /** Never rejects. With `skill`, every message goes to that skill. */
  async handle(request: IncomingMessage, response: ServerResponse, skill?: string): Promise<void> {
    const [, path = '', query = ''] = /\/a2a\/rest(\/[^?]*)(.*)/.exec(request.url ?? '') ?? [];
    const version = requestedVersion(request);
    const rest = chooseVersion(version, path);
    const headers = { 'Content-Type': rest.contentType(request.headers.accept) };
    const refuse = (error: RequestError, status = HTTP_STATUS[error.kind]) =>
      sendJson(response, status, rest.errorBody(error, status), { ...headers, ...headersFor(error) });
    try {
      const caller = await this.authenticator.authenticate(request.headers);
      const context = this.operations.begin(version, request.headers);
      context.skill = skill;
      context.left = closingOf(request);
      echoExtensions(response, context);

      const verb = request.method ?? '';
      const route = rest.routes.find(({ verbs, pattern }) => verbs.includes(verb) && pattern.test(path));
      if (!route) {
        const allowed = rest.routes.flatMap(({ verbs, pattern }) => (pattern.test(path) ? verbs : []));
        if (allowed.length > 0) response.setHeader('Allow', [...new Set(allowed)].join(', '));
        const error = new RequestError('method_not_found', `Method not found: ${verb} ${excerpt(path)}`);
        return refuse(this.operations.toRequestError(error, request.headers), allowed.length > 0 ? 405 : 404);
      }
      const body = hasBody(request) ? await readJson(request) : {};
      const params = isJsonObject(body) ? { ...queryFields(query), ...body, ...pathFields(route, path) } : body;
      const call = route.decode(params, context);

      if (!isStreamCall(call))
        return sendJson(response, 200, route.write(await this.operations.run(caller, call, context)), headers);
      await this.streams.send(
        response,
        this.operations.events(caller, call, context, (payload) => route.write(payload)),
        (thrown) => {
          const error = this.operations.toRequestError(thrown, request.headers);
          return { event: 'error', data: rest.errorBody(error, HTTP_STATUS[error.kind]) };
        },
      );
    } catch (error) {
      refuse(this.operations.toRequestError(error, request.headers));
    }
  }
}

function hasBody({ method, headers }: IncomingMessage): boolean {
  return method === 'POST' && ('transfer-encoding' in headers || Number(headers['content-length']) > 0);
}
