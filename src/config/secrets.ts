import { unescape } from 'node:querystring';
import { Injectable } from '@nestjs/common';
import { Config } from './config.js';
import type { ProviderSettings } from './provider-settings.js';

/** Anything shorter, such as a local server's placeholder key, would also match ordinary words. */
const SHORTEST_SECRET = 8;

/** What may be a credential in a URL and the headers that go with it. */
export function secretsAround(address: string, headers: Record<string, string> = {}): string[] {
  const { username, password, searchParams } = new URL(address);
  const query = [...searchParams].filter(([name]) => name !== 'api-version').map(([, value]) => value);
  const tokens = Object.values(headers).map((value) => value.replace(/^(Bearer|Basic|Token) +/i, ''));
  const login = password || username;
  return [...tokens, ...query, login, unescape(login)].filter(Boolean);
}

/** Takes known secrets out of text that we did not write, such as a skill's error. */
@Injectable()
export class Secrets {
  private readonly known = new Set<string>();

  constructor(config: Config) {
    for (const { secret } of [...config.environmentKeys, ...config.keys]) this.add(secret);
    for (const provider of config.providers) this.addOf(provider);
    for (const { url, apiKey = '', headers } of config.agents) {
      for (const secret of [apiKey, ...secretsAround(url, headers)]) this.add(secret);
    }
    const database = URL.parse(config.databaseUrl);
    for (const password of [database?.password, database?.searchParams.get('password')]) {
      if (password) for (const form of [password, unescape(password)]) this.add(form);
    }
    for (const secret of [config.secret, config.conductorHub?.token, config.conductorHub?.orchestratorToken]) {
      if (secret) this.add(secret);
    }
    for (const url of [config.proxy?.httpProxy, config.proxy?.httpsProxy]) {
      for (const secret of url ? secretsAround(url) : []) this.add(secret);
    }
  }

  addOf({ apiKeys, baseUrl, headers }: ProviderSettings): void {
    for (const secret of [...apiKeys, ...secretsAround(baseUrl, headers)]) this.add(secret);
  }

  add(secret: string): void {
    if (secret.length >= SHORTEST_SECRET) this.known.add(secret);
  }

  redact(text: string): string {
    for (const secret of this.known) text = text.replaceAll(secret, '[redacted]');
    return text;
  }
}
