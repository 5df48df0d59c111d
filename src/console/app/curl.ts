import type { Server } from './api/types.js';

/** Between single quotes a POSIX shell expands nothing. */
function quoted(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

type Address = Pick<Server, 'baseUrl' | 'keyless'>;

/** The command for a streamed send. */
export function curlFor(server: Address, params: object): string {
  return curlCall(server, { jsonrpc: '2.0', id: 1, method: 'SendStreamingMessage', params });
}

/** It names a variable in place of the key. */
export function curlCall({ baseUrl, keyless }: Address, call: object): string {
  return [
    `curl -N ${quoted(`${baseUrl}/a2a`)}`,
    ...(keyless ? [] : ['-H "Authorization: Bearer $SIGNALBOX_API_KEY"']),
    "-H 'Content-Type: application/json'",
    `-d ${quoted(JSON.stringify(call))}`,
  ].join(' \\\n  ');
}

/** `randomUUID` is missing from a page that is served without TLS. */
export function userMessage(text: string, taskId?: string): object {
  const messageId = crypto.getRandomValues(new Uint32Array(3)).join('-');
  return { messageId, taskId, role: 'ROLE_USER', parts: [{ text }] };
}
