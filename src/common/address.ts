import { isIPv6 } from 'node:net';

/** A host as it is written before a port. */
export function bracketed(host: string): string {
  return isIPv6(host) ? `[${host}]` : host;
}

/** A URL's `hostname` as a socket takes it. */
export function unbracketed(host: string): string {
  return host.replace(/^\[(.*)\]$/, '$1');
}

/** Of an HTTP or HTTPS URL, which leaves out its scheme's usual port. */
export function portOf({ port, protocol }: URL): number {
  return Number(port || (protocol === 'https:' ? 443 : 80));
}

/** Every interface to listen on, and so no address to call. */
export function isWildcard(host: string): boolean {
  return host === '0.0.0.0' || host === '::';
}
