import { Module } from '@nestjs/common';
import { ClusterModule } from '../cluster/cluster.module.js';
import { TasksModule } from '../tasks/tasks.module.js';
import { TelemetryModule } from '../telemetry/telemetry.module.js';
import { Courier } from './courier.js';
import { Notifications } from './notifications.js';
import { Outbox } from './outbox.js';
import { PushConfigs } from './push-configs.js';
import { PushDeliveries } from './push-deliveries.js';
import { PushScheduler } from './push-scheduler.js';
import { WebhookClient } from './webhook-client.js';

@Module({
  imports: [TelemetryModule, ClusterModule, TasksModule],
  providers: [Outbox, Notifications, WebhookClient, Courier, PushScheduler, PushConfigs, PushDeliveries],
  exports: [Notifications, PushConfigs, PushDeliveries],
})
export class PushModule {}
