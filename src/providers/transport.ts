import type { OnApplicationShutdown } from '@nestjs/common';
import { type Dispatcher, EnvHttpProxyAgent, Pool } from 'undici';
import { PRESETS, type ProviderKind } from '../config/presets.js';
import type { ProxySettings } from '../config/proxy.js';
import { type Endpoint, ProviderClient } from './provider-client.js';
import { AnthropicWire } from './wire/anthropic.js';
import { GeminiWire } from './wire/gemini.js';
import { OpenAiWire } from './wire/openai.js';
import type { Wire } from './wire/wire.js';

const POOL_OPTIONS = { connectTimeout: 10_000 };

const WIRES: Readonly<Record<ProviderKind, (endpoint: Endpoint, url: URL) => Wire>> = {
  openai: ({ preset = '', maxTokensField }, url) =>
    new OpenAiWire({
      ...PRESETS.get(preset),
      maxTokensField,
      azure: preset === 'azure',
      deploymentInPath: preset === 'azure' && /\/openai\/?$/.test(url.pathname),
    }),
  anthropic: () => new AnthropicWire(),
  gemini: () => new GeminiWire(),
};

/** Owns the connections to providers. */
export class ProviderTransport implements OnApplicationShutdown {
  /** By origin. */
  private readonly dispatchers = new Map<string, Dispatcher>();

  constructor(private readonly proxy?: ProxySettings) {}

  /** Does the per-provider work once. Opens no connection. */
  connect(endpoint: Endpoint): ProviderClient {
    const url = new URL(endpoint.baseUrl);
    const dispatcher = this.dispatchers.get(url.origin) ?? this.newDispatcher(url.origin);
    this.dispatchers.set(url.origin, dispatcher);
    return new ProviderClient(dispatcher, WIRES[endpoint.kind](endpoint, url), endpoint);
  }

  async onApplicationShutdown(): Promise<void> {
    await Promise.all([...this.dispatchers.values()].map((dispatcher) => dispatcher.destroy()));
  }

  private newDispatcher(origin: string): Dispatcher {
    return this.proxy ? throughProxy(this.proxy, POOL_OPTIONS) : new Pool(origin, POOL_OPTIONS);
  }
}

export function throughProxy(proxy: ProxySettings, options: Pool.Options & { connectTimeout: number }): Dispatcher {
  return new EnvHttpProxyAgent({
    ...options,
    ...proxy,
    // Proxies commonly tunnel only to port 443, so plain HTTP is forwarded instead.
    proxyTunnel: false,
    // No signal can abort a request that waits for its tunnel.
    clientFactory: (origin, given) => new Pool(origin, { ...given, headersTimeout: options.connectTimeout }),
  });
}
