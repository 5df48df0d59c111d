import { lookup, type LookupAddress, type LookupAllOptions } from 'node:dns';
import { isIP, type LookupFunction } from 'node:net';
import ipaddr from 'ipaddr.js';
import { portOf, unbracketed } from '../common/address.js';

type Resolver = (
  name: string,
  options: LookupAllOptions,
  done: (error: NodeJS.ErrnoException | null, addresses: LookupAddress[]) => void,
) => void;

export const NOT_PUBLIC = 'is a private, loopback or link-local address that push.allow does not list';

function isPublicAddress(address: string): boolean {
  const parsed = ipaddr.parse(address);
  // Outside this block are forms that embed an IPv4 address, some of which the library calls unicast.
  if (parsed.kind() === 'ipv6' && !parsed.match(ipaddr.parseCIDR('2000::/3'))) return false;
  return parsed.range() === 'unicast';
}

/** Whether an entry of `push.allow` names the URL's host, or its host and port. */
export function isListed(url: URL, allow: readonly string[]): boolean {
  const port = portOf(url);
  return allow.some((entry) => {
    const listedPort = /:(\d+)$/.exec(entry)?.[1];
    return new URL(`http://${entry}`).hostname === url.hostname && Number(listedPort ?? port) === port;
  });
}

/** What can be told without DNS. `URL` has already turned every spelling of an address into the usual one. */
export function isRefused(url: URL, allow: readonly string[]): boolean {
  if (isListed(url, allow)) return false;
  const host = unbracketed(url.hostname);
  return isIP(host) ? !isPublicAddress(host) : /(^|\.)localhost\.*$/.test(host);
}

/** A socket connects to the very addresses that were checked, so a name cannot change its answer in between. */
export function publicLookup(resolve: Resolver = lookup): LookupFunction {
  return (name, options, done) => {
    resolve(name, { ...options, all: true }, (error, addresses) => {
      if (error) return done(error, []);
      const [first] = addresses;
      if (!first || !addresses.every(({ address }) => isPublicAddress(address))) {
        return done(new Error(`What ${name} resolves to ${NOT_PUBLIC}`), []);
      }
      if (options.all) done(null, addresses);
      else done(null, first.address, first.family);
    });
  };
}
