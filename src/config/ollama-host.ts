import { bracketed } from '../common/address.js';

/** The URL that a value of `OLLAMA_HOST` means to Ollama, where the scheme, host, port and path are each optional. */
export function ollamaUrl(value: string): string {
  const written = value.replace(/^["'\s]+|["'\s]+$/g, '');
  if (written === 'ollama.com') return 'https://ollama.com';
  const [, scheme, address = '', path = ''] = /^(?:(\w+):\/\/)?([^/]*)(.*)$/s.exec(written) ?? [];
  const [, host = '', port] = /^(.*?)(:\d+)?$/s.exec(bracketed(address)) ?? [];
  // The same variable tells the server where to listen, and a wildcard is no address to call.
  const reachable = host === '[::]' ? '[::1]' : host.replace(/^(0\.0\.0\.0|0)?$/, '127.0.0.1');
  return `${scheme ?? 'http'}://${reachable}${port ?? (scheme ? '' : ':11434')}${path}`;
}
