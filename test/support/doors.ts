import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { text } from 'node:stream/consumers';
import { Client, credentials, Metadata, type status } from '@grpc/grpc-js';
import { cleanUp } from './signalbox.js';

export interface HttpCall {
  method: string;
  path: string;
  headers?: Record<string, string>;
  /** JSON, or bytes. */
  body?: unknown;
}

/** Every operation in a running server's OpenAPI document. */
export async function operationsAt(url: string) {
  const { paths }: any = await (await fetch(`${url}/openapi.json`)).json();
  return Object.entries<any>(paths).flatMap(([path, item]) =>
    Object.entries<any>(item).map(([method, { parameters, requestBody }]) => ({
      method: method.toUpperCase(),
      path,
      parameters: parameters as any[],
      examples: Object.values<any>(requestBody?.content['application/json'].examples ?? {}).map(({ value }) => value),
    })),
  );
}

/** Sends exactly what it is given. A feed never ends, so it is left once it has begun. */
export async function callHttp(url: string, { method, path, headers, body }: HttpCall) {
  const sent = request(url, { method, path, headers: { 'content-type': 'application/json', ...headers } });
  sent.end(Buffer.isBuffer(body) ? body : JSON.stringify(body));
  const [response] = (await once(sent, 'response')) as [IncomingMessage];
  const endless =
    method === 'GET' && /^\/api\/\w+\//.test(path) && response.headers['content-type']?.includes('event-stream');
  if (endless) response.destroy();
  return { status: response.statusCode!, headers: response.headers, body: endless ? '' : await text(response) };
}

/** Calls any method with bytes, and gives its status once it has ended. */
export function grpcCaller(port: number | undefined) {
  const client = new Client(`127.0.0.1:${port}`, credentials.createInsecure());
  cleanUp(() => client.close());
  const same = (bytes: Buffer) => bytes;
  return (path: string, bytes: Buffer, headers: Record<string, string>) =>
    new Promise<{ code: status; details: string }>((resolve) =>
      client
        .makeServerStreamRequest(path, same, same, bytes, Metadata.fromHttp2Headers(headers))
        .on('error', () => undefined)
        .on('status', resolve)
        .resume(),
    );
}
