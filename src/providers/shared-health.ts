import { createHmac, randomUUID } from 'node:crypto';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { MoreThan } from 'typeorm';
import { Cluster } from '../cluster/cluster.js';
import { sortKeys } from '../common/json.js';
import { DAY } from '../common/time-units.js';
import { Database } from '../database/database.js';
import { Keyring } from '../database/keyring.js';
import { announce } from '../database/peers.js';
import { defineWrite } from '../database/write.js';
import { factAbout, providerFacts, targetFacts } from './health/facts.js';
import { ProviderFactEntity } from './health/provider-fact.entity.js';
import { ProviderRegistry } from './provider-registry.js';
import type { Provider } from './provider.js';
import { RecentMap } from './recent-map.js';

/** Callers can name models, and each has facts of its own. One that is forgotten is at worst told again. */
const MOST_KNOWN_FACTS = 50_000;

/** The subject of a node's running count of its calls, which the others add to their own. */
const USE = 'use ';

const beginNews = defineWrite('begin_provider_news', {}, ...announce('health'), {
  sql: `DELETE FROM provider_facts WHERE at < :now - ${DAY} AND node NOT IN (SELECT id FROM nodes)`,
});

const saveFact = defineWrite(
  'save_provider_fact',
  { provider: 'text', subject: 'text', body: 'json' },
  {
    sql: `INSERT INTO provider_facts (provider, subject, node, version, at, body)
      SELECT :provider, :subject, :node, version, :now, :body FROM topics WHERE name = 'health'
      ON CONFLICT (provider, subject) DO UPDATE
        SET node = excluded.node, version = excluded.version, at = excluded.at, body = excluded.body`,
  },
);

interface Sharing {
  name: string;
  useSubject: string;
  /** By subject: what was last published or adopted. */
  known: Map<string, string>;
  /** By subject: each other node's count, as last added. */
  counted: Map<string, string>;
}

/** Tells the other nodes of breakers, cooldowns and quota, and hears theirs. Of two reports, the later stands. */
@Injectable()
export class SharedHealth implements OnModuleInit {
  private readonly sharing = new WeakMap<Provider, Sharing>();
  private version = 0;

  constructor(
    private readonly registry: ProviderRegistry,
    private readonly cluster: Cluster,
    private readonly database: Database,
    private readonly keyring: Keyring,
  ) {}

  async onModuleInit(): Promise<void> {
    const { cluster } = this;
    if (!cluster.shared) return;
    // Calls from before the start are counted from the ledger.
    await this.hear(false);
    cluster.poll('Sharing provider health', () => cluster.locks.inTurnHere('health', () => this.tell()));
    cluster.follow('health', () => cluster.locks.inTurnHere('health', () => this.hear(true)));
  }

  private async tell(): Promise<void> {
    for (const { provider } of this.registry.entries.values()) {
      const { name, known, useSubject } = this.sharingOf(provider);
      const touched = [...provider.touched];
      provider.touched.clear();
      const facts = [...providerFacts(provider), ...touched.flatMap(targetFacts)];
      const readings = facts.map((fact) => ({ subject: fact.subject, body: fact.read() }));
      if (provider.quota.limited && provider.used.requests > 0)
        readings.push({ subject: useSubject, body: JSON.stringify(provider.used) });
      const news = readings.filter(({ subject, body }) => body !== (known.get(subject) ?? 'null'));
      if (news.length === 0) continue;
      try {
        await this.database.commit([beginNews({}), ...news.map((fact) => saveFact({ provider: name, ...fact }))]);
      } catch (error) {
        for (const target of touched) provider.touch(target);
        throw error;
      }
      for (const { subject, body } of news) known.set(subject, body);
    }
  }

  private async hear(countUse: boolean): Promise<void> {
    const rows = await this.database.reader.manager.findBy(ProviderFactEntity, { version: MoreThan(this.version) });
    const providers = [...this.registry.entries.values()].map(({ provider }) => provider);
    const byName = new Map(providers.map((provider) => [this.sharingOf(provider).name, provider]));
    for (const { provider: name, subject, body, version, node } of rows) {
      this.version = Math.max(this.version, version);
      const provider = byName.get(name);
      if (!provider || node === this.cluster.node) continue;
      const { known, counted } = this.sharingOf(provider);
      if (subject.startsWith(USE)) {
        if (countUse) addUse(provider, counted.get(subject) ?? 'null', body);
        counted.set(subject, body);
        continue;
      }
      const fact = factAbout(provider, subject);
      // What this node has learnt since, and has yet to tell, is newer.
      if (fact?.read() !== (known.get(subject) ?? 'null')) continue;
      fact.adopt(body);
      known.set(subject, body);
    }
  }

  private sharingOf(provider: Provider): Sharing {
    let sharing = this.sharing.get(provider);
    if (!sharing) {
      const hmac = createHmac('sha256', this.keyring.derive('provider facts'));
      const name = hmac.update(JSON.stringify(provider.settings, sortKeys)).digest('base64url');
      sharing = { name, useSubject: USE + randomUUID(), known: new RecentMap(MOST_KNOWN_FACTS), counted: new Map() };
      this.sharing.set(provider, sharing);
    }
    return sharing;
  }
}

function addUse({ quota }: Provider, before: string, after: string): void {
  const { requests, tokens } = JSON.parse(after) as Provider['used'];
  const counted = JSON.parse(before) as Provider['used'] | null;
  quota.count(requests - (counted?.requests ?? 0), tokens - (counted?.tokens ?? 0), Date.now());
}
