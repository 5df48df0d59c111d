import { Module } from '@nestjs/common';
import { ClusterModule } from '../cluster/cluster.module.js';
import { TelemetryModule } from '../telemetry/telemetry.module.js';
import { Authenticator } from './authenticator.js';
import { Keys } from './keys.js';
import { SharedRateLimiter } from './shared-rate-limiter.js';
import { Tickets } from './tickets.js';
import { Tokens } from './tokens.js';

@Module({
  imports: [TelemetryModule, ClusterModule],
  providers: [Keys, Tokens, SharedRateLimiter, Authenticator, Tickets],
  exports: [Keys, Authenticator, Tickets],
})
export class AuthModule {}
