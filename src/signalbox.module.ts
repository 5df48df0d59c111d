import {
  type ConfigurableModuleAsyncOptions,
  type DynamicModule,
  Global,
  type MiddlewareConsumer,
  Module,
  type NestModule,
} from '@nestjs/common';
import { AdminModule } from './admin/admin.module.js';
import { AgentCardModule } from './agent-card/agent-card.module.js';
import { AuthModule } from './auth/auth.module.js';
import { BuiltinSkillsModule } from './builtin-skills/builtin-skills.module.js';
import type { Config } from './config/config.js';
import { ConfigModule } from './config/config.module.js';
import type { SignalboxOptions } from './config/module-options.js';
import { ConsoleModule } from './console/console.module.js';
import { DatabaseModule } from './database/database.module.js';
import { ConductorModule } from './delegation/conductor/conductor.module.js';
import { AgentsModule } from './delegation/agents/agents.module.js';
import { controllersIn, Embedding } from './embedding.js';
import { ENTITIES } from './entities.js';
import { McpModule } from './mcp/mcp.module.js';
import { OperationsModule } from './operations/operations.module.js';
import { PushModule } from './push/push.module.js';
import { RoutingModule } from './routing/routing.module.js';
import { RpcModule } from './rpc/rpc.module.js';
import { TasksModule } from './tasks/tasks.module.js';

/** Global, so that a skill in any module can inject the router. */
@Global()
@Module({
  imports: [
    DatabaseModule.forRoot(ENTITIES),
    AuthModule,
    RoutingModule,
    BuiltinSkillsModule,
    TasksModule,
    AgentsModule,
    AgentCardModule,
    PushModule,
    ConductorModule,
    RpcModule,
    AdminModule,
    OperationsModule,
    McpModule,
    ConsoleModule,
  ],
  providers: [Embedding],
  exports: [RoutingModule, TasksModule],
})
export class SignalboxModule implements NestModule {
  constructor(private readonly embedding: Embedding) {}

  static forRoot(options: SignalboxOptions | Config = {}): DynamicModule {
    return { module: SignalboxModule, imports: [ConfigModule.forRoot(options)] };
  }

  static forRootAsync(options: ConfigurableModuleAsyncOptions<SignalboxOptions>): DynamicModule {
    return { module: SignalboxModule, imports: [ConfigModule.forRootAsync(options)] };
  }

  configure(consumer: MiddlewareConsumer): void {
    consumer.apply(this.embedding.middleware).forRoutes(...controllersIn(SignalboxModule));
  }
}
