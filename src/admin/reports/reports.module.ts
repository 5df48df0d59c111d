import { Module } from '@nestjs/common';
import { AuthModule } from '../../auth/auth.module.js';
import { PushModule } from '../../push/push.module.js';
import { RoutingModule } from '../../routing/routing.module.js';
import { SpendModule } from '../../spend/spend.module.js';
import { AuditModule } from '../audit/audit.module.js';
import { DecisionsController } from './decisions.controller.js';
import { DeliveriesController } from './deliveries.controller.js';
import { TaskCosts } from './task-costs.js';
import { UsageController } from './usage.controller.js';

@Module({
  imports: [AuthModule, SpendModule, RoutingModule, PushModule, AuditModule],
  controllers: [UsageController, DecisionsController, DeliveriesController],
  providers: [TaskCosts],
})
export class ReportsModule {}
