import { Module } from '@nestjs/common';
import { Config } from '../config/config.js';
import { Database } from '../database/database.js';
import { StoredSettings } from '../database/stored-settings.js';
import { Log } from '../telemetry/log.js';
import { TelemetryModule } from '../telemetry/telemetry.module.js';
import { Cluster } from './cluster.js';

async function join({ peers }: Database, config: Config, settings: StoredSettings, log: Log): Promise<Cluster> {
  const cluster = await Cluster.join(peers, config.cluster.lease, log);
  cluster.follow('settings', () => settings.load());
  return cluster;
}

@Module({
  imports: [TelemetryModule],
  providers: [{ provide: Cluster, inject: [Database, Config, StoredSettings, Log], useFactory: join }],
  exports: [Cluster],
})
export class ClusterModule {}
