import { Module } from '@nestjs/common';
import { AgentCardModule } from '../../agent-card/agent-card.module.js';
import { AuthModule } from '../../auth/auth.module.js';
import { ClusterModule } from '../../cluster/cluster.module.js';
import { SkillsModule } from '../../skills/skills.module.js';
import { TelemetryModule } from '../../telemetry/telemetry.module.js';
import { Activity } from './activity.js';
import { ServerController } from './server.controller.js';

@Module({
  imports: [AuthModule, AgentCardModule, ClusterModule, SkillsModule, TelemetryModule],
  controllers: [ServerController],
  providers: [Activity],
})
export class OverviewModule {}
