import { DAY, MINUTE } from '../common/time-units.js';
import { flag, list, Optional, type Rule, text } from '../common/validation.js';
import { CorsSettings, IssuerSettings, KeySettings, LoadSettings, TlsSettings } from './access-settings.js';
import { AgentSettings } from './agent-settings.js';
import { Duration, identifier, Section, Sections, Unquoted } from './fields.js';
import { ProviderSettings } from './provider-settings.js';
import { ComboSettings, RoutingSettings } from './routing-settings.js';

const CENTURY = 36_500 * DAY;

export class TaskSettings {
  @Duration(CENTURY) ttl = 5 * MINUTE;
  @Duration(CENTURY) inputTtl = DAY;
  @Duration() sweepEvery = MINUTE;
  @Duration(CENTURY) retention = 30 * DAY;
  @Duration() shutdownGrace = 25_000;
  @Unquoted() @Optional(flag) deduplicate = true;
}

export class StreamSettings {
  @Duration() heartbeat = 15_000;
  @Duration() stallTimeout = 2 * MINUTE;
}

const hostAndPort: Rule = {
  test: (value) =>
    typeof value === 'string' && /^([\w.-]+|\[[\da-f:.]+\])(:\d+)?$/i.test(value) && URL.canParse(`http://${value}`),
  expected: 'a host or host:port, such as hooks.internal, 10.0.0.5:8080 or [::1]',
};

export class PushSettings {
  /** Exempt from the ban on private addresses. */
  @Optional(list(0, 1000, hostAndPort)) allow: string[] = [];
  @Duration(5 * MINUTE) timeout = 15_000;
  @Duration(CENTURY) retryFor = DAY;
}

export class PostgresSettings {
  @Duration(DAY) readTimeout = 30_000;
}

export class ClusterSettings {
  /** How long a node may be silent before the others take over its work. */
  @Duration() lease = 15_000;
}

export class ConductorSettings {
  /** For each call to the hub. */
  @Duration(5 * MINUTE) timeout = 15_000;
  /** The first wait after a failure, and how often cancels and others' jobs are looked for. */
  @Duration() retry = 1000;
  /** How often the fleet is listed, and silent jobs are asked about. */
  @Duration() refresh = MINUTE;
  /** An event stream that has been silent for this long is opened again. */
  @Duration() silence = 2 * MINUTE;
}

export class MetricsSettings {
  /** `/metrics` needs no key. */
  @Unquoted() @Optional(flag) open = false;
}

/** The configuration file. Durations are held in milliseconds. */
export class Settings {
  @Sections(ProviderSettings) providers: ProviderSettings[] = [];
  @Sections(ComboSettings) combos: ComboSettings[] = [];
  @Sections(KeySettings) keys: KeySettings[] = [];
  @Sections(IssuerSettings) issuers: IssuerSettings[] = [];
  @Sections(AgentSettings) agents: AgentSettings[] = [];
  @Section(LoadSettings) load = new LoadSettings();
  @Section(CorsSettings) cors = new CorsSettings();
  @Section(TlsSettings) tls?: TlsSettings;
  @Optional(list(0, 1000, text(4096))) skills: string[] = [];
  @Optional(identifier) defaultSkill = 'smart-routing';
  @Section(TaskSettings) tasks = new TaskSettings();
  @Section(StreamSettings) streams = new StreamSettings();
  @Section(MetricsSettings) metrics = new MetricsSettings();
  @Section(RoutingSettings) routing = new RoutingSettings();
  @Section(PushSettings) push = new PushSettings();
  @Section(PostgresSettings) postgres = new PostgresSettings();
  @Section(ClusterSettings) cluster = new ClusterSettings();
  @Section(ConductorSettings) conductor = new ConductorSettings();
}
