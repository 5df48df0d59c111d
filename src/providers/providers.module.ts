import { Module } from '@nestjs/common';
import { ClusterModule } from '../cluster/cluster.module.js';
import { Config } from '../config/config.js';
import { Database } from '../database/database.js';
import { Keyring } from '../database/keyring.js';
import { Log } from '../telemetry/log.js';
import { TelemetryModule } from '../telemetry/telemetry.module.js';
import { ProviderRegistry } from './provider-registry.js';
import { RoutingEntries } from './routing-entries.js';
import { SharedHealth } from './shared-health.js';
import { ProviderTransport } from './transport.js';

@Module({
  imports: [TelemetryModule, ClusterModule],
  providers: [
    { provide: ProviderTransport, inject: [Config], useFactory: ({ proxy }: Config) => new ProviderTransport(proxy) },
    {
      provide: RoutingEntries,
      inject: [Database, Keyring, Log],
      useFactory: (database: Database, keyring: Keyring, log: Log) => RoutingEntries.open(database, keyring, log),
    },
    ProviderRegistry,
    SharedHealth,
  ],
  exports: [ProviderRegistry, RoutingEntries],
})
export class ProvidersModule {}
