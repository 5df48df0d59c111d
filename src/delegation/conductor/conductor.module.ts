import { Module } from '@nestjs/common';
import { ClusterModule } from '../../cluster/cluster.module.js';
import { SkillsModule } from '../../skills/skills.module.js';
import { TasksModule } from '../../tasks/tasks.module.js';
import { TelemetryModule } from '../../telemetry/telemetry.module.js';
import { Delegator } from './delegator.js';
import { Fleet } from './fleet.js';
import { HubClient } from './hub-client.js';
import { HubMirror } from './hub-mirror.js';
import { JobStore } from './job-store.js';
import { JobWatch } from './job-watch.js';
import { Submissions } from './submissions.js';

/** With no hub configured, it offers no skill and starts nothing. */
@Module({
  imports: [TelemetryModule, ClusterModule, SkillsModule, TasksModule],
  providers: [HubClient, JobStore, JobWatch, Submissions, Delegator, Fleet, HubMirror],
  exports: [Fleet],
})
export class ConductorModule {}
