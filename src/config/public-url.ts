import { bracketed } from '../common/address.js';
import { StartupError } from '../common/errors.js';

export function originOf(host: string, port: number, tls?: object): string {
  return `${tls ? 'https' : 'http'}://${bracketed(host)}:${port}`;
}

/**
 * The path of `PUBLIC_URL`, which a proxy may strip or pass on. If one of the server's routes began with it, nothing
 * would tell the two apart.
 */
export function prefixOf(publicUrl: string | undefined, routes: readonly string[]): string {
  const prefix = publicUrl ? new URL(publicUrl).pathname.replace(/\/$/, '') : '';
  const clash = prefix && routes.find((route) => mayLieUnder(route, prefix));
  if (!clash) return prefix;
  throw new StartupError(
    `The path ${prefix} of PUBLIC_URL is also how the route ${clash} begins, so requests would be ambiguous. ` +
      'Choose another path, such as /signalbox.',
  );
}

function mayLieUnder(route: string, prefix: string): boolean {
  const segments = route.replaceAll(/[{}]/g, '').split('/');
  for (const [index, given] of prefix.split('/').entries()) {
    const segment = segments[index] ?? '';
    // A route that begins with a pattern is an extension's catch-all, and stands in no prefix's way.
    if (segment.startsWith('*')) return index > 1;
    if (segment !== given && !(index > 1 && segment.startsWith(':'))) return false;
  }
  return segments.length > prefix.split('/').length;
}
