import { Module } from '@nestjs/common';
import { SkillsModule } from '../../skills/skills.module.js';
import { SpendModule } from '../../spend/spend.module.js';
import { TasksModule } from '../../tasks/tasks.module.js';
import { TelemetryModule } from '../../telemetry/telemetry.module.js';
import { AgentClients } from './agent-clients.js';
import { AgentSkills } from './agent-skills.js';
import { CallCloser } from './call-closer.js';
import { Delegator } from './delegator.js';
import { RemoteCalls } from './remote-calls.js';
import { RemoteSpend } from './remote-spend.js';

@Module({
  imports: [TelemetryModule, SkillsModule, SpendModule, TasksModule],
  providers: [AgentClients, RemoteCalls, RemoteSpend, CallCloser, Delegator, AgentSkills],
})
export class AgentsModule {}
