import { StringDecoder } from 'node:string_decoder';
import { createParser } from 'eventsource-parser';
import type { Dispatcher } from 'undici';

export interface Post {
  /** Default: POST. */
  method?: 'GET';
  path: string;
  headers: Record<string, string>;
  body?: string;
}

export async function postForJson(dispatcher: Dispatcher, request: Post): Promise<any> {
  let body = '';
  await post(dispatcher, request, 'json', (text) => (body += text));
  return JSON.parse(body);
}

export function postForEvents(dispatcher: Dispatcher, request: Post, onData: (data: string) => void): Promise<void> {
  const parser = createParser({
    onEvent(event) {
      onData(event.data);
    },
  });
  return post(dispatcher, request, 'event-stream', (text) => parser.feed(text));
}

/** Uses `dispatch`, undici's cheapest call, because every process of the benchmark shares the same cores. */
function post(dispatcher: Dispatcher, request: Post, type: string, onText: (text: string) => void): Promise<void> {
  return new Promise((resolve, reject) => {
    const decoder = new StringDecoder();
    let refusal = '';
    dispatcher.dispatch(
      { method: 'POST', ...request },
      {
        onRequestStart() {
          // undici tells its two handler interfaces apart by the presence of this method.
        },
        onResponseStart(_controller, status, { 'content-type': actual = '' }) {
          if (status >= 300 || !String(actual).includes(type)) refusal = `HTTP ${status} (${String(actual)}): `;
        },
        onResponseData(_controller, bytes) {
          if (refusal) refusal += decoder.write(bytes);
          else onText(decoder.write(bytes));
        },
        onResponseEnd() {
          if (refusal) reject(new Error(refusal));
          else resolve();
        },
        onResponseError(_controller, error) {
          reject(error);
        },
      },
    );
  });
}
