import type { IncomingMessage } from 'node:http';
import { ByteCollector } from '../common/byte-collector.js';
import { messageOf, RequestError, Unavailable } from '../common/errors.js';
import { MAX_NESTING, nestsTooDeep } from '../common/json.js';
import { SMALL_BODY_BYTES, Transfers } from '../common/transfers.js';

export const MAX_BODY_BYTES = 8 * 2 ** 20;

const UTF8 = new TextDecoder('utf-8', { fatal: true });

/** Inside a host application, its body parser may have read the request already. */
export async function readJson(request: IncomingMessage & { body?: unknown }): Promise<unknown> {
  const bytes = request.readableEnded ? bytesOf(request.body) : await readBytes(request);
  try {
    const json = UTF8.decode(bytes);
    if (!nestsTooDeep(json)) return JSON.parse(json);
  } catch (error) {
    throw new RequestError('parse_error', `Parse error: ${messageOf(error)}`);
  }
  throw new RequestError('invalid_request', `Invalid request: the body nests more than ${MAX_NESTING} deep`);
}

function bytesOf(body: unknown): Buffer {
  return Buffer.isBuffer(body) ? body : Buffer.from(typeof body === 'string' ? body : JSON.stringify(body ?? null));
}

function readBytes(request: IncomingMessage): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    if (Number(request.headers['content-length']) > MAX_BODY_BYTES) return reject(tooLarge());
    // The caller may have left while its key was being checked.
    if (request.destroyed) return reject(cutOff());
    let body: ByteCollector | undefined = new ByteCollector();
    let uploads: Transfers | undefined;
    const refuse = (error: RequestError) => {
      body = undefined;
      uploads?.ended(giveWay);
      reject(error);
    };
    const giveWay = () => refuse(crowdedOut());
    request.on('data', (chunk: Buffer) => {
      if (!body) return;
      if (body.size + chunk.length > MAX_BODY_BYTES) return refuse(tooLarge());
      body.add(chunk);
      if (body.size > SMALL_BODY_BYTES) (uploads ??= Transfers.of(request, 'requests')).grew(giveWay, body.size);
    });
    request.on('end', () => {
      uploads?.ended(giveWay);
      if (body) resolve(body.take());
    });
    request.on('error', () => refuse(cutOff()));
  });
}

function tooLarge(): RequestError {
  return new RequestError('too_large', `Invalid request: the body is over ${MAX_BODY_BYTES / 2 ** 20} MB`);
}

function crowdedOut(): RequestError {
  return new Unavailable('The server is receiving too many large requests');
}

function cutOff(): RequestError {
  return new RequestError('invalid_request', 'Invalid request: the body was cut off');
}
