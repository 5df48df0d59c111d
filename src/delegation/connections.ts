import { Agent, type Dispatcher } from 'undici';
import type { ProxySettings } from '../config/proxy.js';
import { throughProxy } from '../providers/transport.js';

/** The codes of failures that come before any of a request is written. */
export const NEVER_CONNECTED = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT|.*(CERT|VERIFY).*)$/;

interface Timeouts {
  connectTimeout: number;
  headersTimeout: number;
  bodyTimeout: number;
}

export function dispatcherFor(proxy: ProxySettings | undefined, timeouts: Timeouts): Dispatcher {
  return proxy ? throughProxy(proxy, timeouts) : new Agent(timeouts);
}

/** After any other 5xx, such as a gateway's, the server behind it may be at work. */
export function isRefusal(status: number): boolean {
  return status < 500 || status === 503;
}
