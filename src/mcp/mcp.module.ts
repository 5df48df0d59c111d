import { Module } from '@nestjs/common';
import { AuthModule } from '../auth/auth.module.js';
import { RoutingModule } from '../routing/routing.module.js';
import { SkillsModule } from '../skills/skills.module.js';
import { StreamingModule } from '../streaming/streaming.module.js';
import { TasksModule } from '../tasks/tasks.module.js';
import { TelemetryModule } from '../telemetry/telemetry.module.js';
import { Cancellations } from './cancellations.js';
import { ExplainRoute } from './explain-route.js';
import { McpHandler } from './mcp-handler.js';
import { McpController } from './mcp.controller.js';
import { Tools } from './tools.js';

@Module({
  imports: [TelemetryModule, AuthModule, SkillsModule, TasksModule, RoutingModule, StreamingModule],
  controllers: [McpController],
  providers: [Cancellations, ExplainRoute, Tools, McpHandler],
})
export class McpModule {}
