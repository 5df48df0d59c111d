import { Module } from '@nestjs/common';
import { ClusterModule } from '../cluster/cluster.module.js';
import { TelemetryModule } from '../telemetry/telemetry.module.js';
import { Budgets } from './budgets.js';
import { Ledger } from './ledger.js';

@Module({ imports: [TelemetryModule, ClusterModule], providers: [Ledger, Budgets], exports: [Ledger, Budgets] })
export class SpendModule {}
