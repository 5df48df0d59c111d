import { Module } from '@nestjs/common';
import { AuthModule } from '../auth/auth.module.js';
import { ClusterModule } from '../cluster/cluster.module.js';
import { SkillsModule } from '../skills/skills.module.js';
import { SpendModule } from '../spend/spend.module.js';
import { TelemetryModule } from '../telemetry/telemetry.module.js';
import { ChildStore } from './children/child-store.js';
import { ChildTasks } from './children/child-tasks.js';
import { OrderRelay } from './cluster/order-relay.js';
import { TaskBacklog } from './cluster/task-backlog.js';
import { TaskMirror } from './cluster/task-mirror.js';
import { OpenTasks } from './engine/open-tasks.js';
import { TaskIntake } from './engine/task-intake.js';
import { TaskRecovery } from './engine/task-recovery.js';
import { TaskRunner } from './engine/task-runner.js';
import { TaskSlots } from './engine/task-slots.js';
import { TaskSweeper } from './engine/task-sweeper.js';
import { RelatedTasks } from './store/related-tasks.js';
import { TaskLists } from './store/task-lists.js';
import { TaskNews } from './store/task-news.js';
import { TaskStore } from './store/task-store.js';
import { TasksService } from './tasks.service.js';

@Module({
  imports: [TelemetryModule, ClusterModule, AuthModule, SkillsModule, SpendModule],
  providers: [
    TaskStore,
    TaskLists,
    TaskNews,
    RelatedTasks,
    OpenTasks,
    TaskSlots,
    TaskRunner,
    TaskRecovery,
    TaskSweeper,
    OrderRelay,
    TaskMirror,
    TaskBacklog,
    TaskIntake,
    ChildStore,
    ChildTasks,
    TasksService,
  ],
  exports: [TasksService, TaskLists, TaskRecovery, OrderRelay],
})
export class TasksModule {}
