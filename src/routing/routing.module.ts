import { Module } from '@nestjs/common';
import { ClusterModule } from '../cluster/cluster.module.js';
import { ProvidersModule } from '../providers/providers.module.js';
import { SpendModule } from '../spend/spend.module.js';
import { TelemetryModule } from '../telemetry/telemetry.module.js';
import { AttemptObserver } from './attempt-observer.js';
import { DecisionStore } from './decisions/decision-store.js';
import { Router } from './router.js';
import { Routes } from './routes.js';
import { RoutingChanges } from './routing-changes.js';
import { TokenCounter } from './tokens/token-counter.js';

@Module({
  imports: [TelemetryModule, ClusterModule, ProvidersModule, SpendModule],
  providers: [Routes, RoutingChanges, TokenCounter, DecisionStore, AttemptObserver, Router],
  exports: [Router, Routes, RoutingChanges, TokenCounter, DecisionStore],
})
export class RoutingModule {}
