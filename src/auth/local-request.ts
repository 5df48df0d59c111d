import type { IncomingHttpHeaders } from 'node:http';
import { BlockList, isIP } from 'node:net';
import { unbracketed } from '../common/address.js';

const FORWARDING_HEADERS = [
  'forwarded',
  'x-forwarded-for',
  'x-forwarded-host',
  'x-forwarded-proto',
  'x-real-ip',
  'via',
];

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet('127.0.0.0', 8);
LOOPBACK.addAddress('::1', 'ipv6');

export function isLoopback(host: string): boolean {
  const address = unbracketed(host);
  const family = isIP(address);
  return family === 0 ? host.toLowerCase() === 'localhost' : LOOPBACK.check(address, family === 4 ? 'ipv4' : 'ipv6');
}

/** Why a request may have come from a web page or through a proxy, or undefined if it is plainly local. */
export function signOfForeignRequest(headers: IncomingHttpHeaders): string | undefined {
  const { host = '', origin, 'sec-fetch-site': site } = headers;
  if (!isLoopback(host.replace(/:\d+$/, ''))) return 'its Host is not loopback';
  if (origin !== undefined && origin.replace(/^https?:\/\//, '') !== host) return 'it comes from another Origin';
  if (site !== undefined && site !== 'same-origin' && site !== 'none') return 'it comes from another site';
  const forwarding = FORWARDING_HEADERS.find((name) => name in headers);
  return forwarding && `it has the forwarding header ${forwarding}`;
}
