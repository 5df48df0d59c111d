import { Module } from '@nestjs/common';
import { AuthModule } from '../auth/auth.module.js';
import { AuditModule } from './audit/audit.module.js';
import { KeysAdminModule } from './keys/keys-admin.module.js';
import { OpenApiModule } from './openapi/openapi.module.js';
import { OverviewModule } from './overview/overview.module.js';
import { ReportsModule } from './reports/reports.module.js';
import { RoutingAdminModule } from './routing/routing-admin.module.js';
import { SettingsController } from './settings.controller.js';
import { TaskRoutesModule } from './tasks/task-routes.module.js';

@Module({
  imports: [
    AuthModule,
    TaskRoutesModule,
    KeysAdminModule,
    RoutingAdminModule,
    ReportsModule,
    OverviewModule,
    AuditModule,
    OpenApiModule,
  ],
  controllers: [SettingsController],
})
export class AdminModule {}
