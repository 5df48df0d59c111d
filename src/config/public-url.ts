import { bracketed } from '../common/address.js';

export function originOf(host: string, port: number, tls?: object): string {
  return `${tls ? 'https' : 'http'}://${bracketed(host)}:${port}`;
}
