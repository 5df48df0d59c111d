import { Module } from '@nestjs/common';
import { ClusterModule } from '../cluster/cluster.module.js';
import { TelemetryModule } from '../telemetry/telemetry.module.js';
import { Budgets } from './budgets.js';
import { LastingHolds } from './lasting-holds.js';
import { Ledger } from './ledger.js';
import { TaskAccounts } from './task-accounts.js';

@Module({
  imports: [TelemetryModule, ClusterModule],
  providers: [Ledger, Budgets, TaskAccounts, LastingHolds],
  exports: [Ledger, Budgets, TaskAccounts, LastingHolds],
})
export class SpendModule {}
