import { Module } from '@nestjs/common';
import { AgentCardModule } from '../../agent-card/agent-card.module.js';
import { AuthModule } from '../../auth/auth.module.js';
import { ConductorModule } from '../../delegation/conductor/conductor.module.js';
import { RoutingModule } from '../../routing/routing.module.js';
import { StreamingModule } from '../../streaming/streaming.module.js';
import { TasksModule } from '../../tasks/tasks.module.js';
import { TelemetryModule } from '../../telemetry/telemetry.module.js';
import { ChangeFeed } from './change-feed.js';
import { DelegationController } from './delegation.controller.js';
import { StatusController } from './status.controller.js';
import { TasksController } from './tasks.controller.js';

@Module({
  imports: [AuthModule, TasksModule, RoutingModule, StreamingModule, AgentCardModule, ConductorModule, TelemetryModule],
  controllers: [StatusController, TasksController, DelegationController],
  providers: [ChangeFeed],
})
export class TaskRoutesModule {}
