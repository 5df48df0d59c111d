import { ApiKeyEntity } from './auth/api-key.entity.js';
import { RateWindowEntity } from './auth/rate-window.entity.js';
import { AuditEntity } from './database/audit.entity.js';
import { NodeEntity, TopicEntity } from './database/cluster.entities.js';
import { SettingEntity } from './database/setting.entity.js';
import { JobEntity, SubmissionEntity } from './delegation/conductor/job.entities.js';
import { McpCallEntity } from './mcp/mcp-call.entity.js';
import { RemoteCallEntity } from './delegation/agents/remote-call.entity.js';
import { ProviderFactEntity } from './providers/health/provider-fact.entity.js';
import { PushConfigEntity } from './push/push-config.entity.js';
import { RoutingEntryEntity } from './providers/routing-entry.entity.js';
import { RoutingDecisionEntity } from './routing/decisions/routing-decision.entity.js';
import { HoldEntity, LedgerEntity, SpendTotalEntity } from './spend/spend.entities.js';
import { ChildTaskEntity } from './tasks/children/child-task.entity.js';
import { TaskOrderEntity } from './tasks/cluster/task-order.entity.js';
import { FinishedTaskCountEntity } from './tasks/store/finished-task-count.entity.js';
import { TaskEventEntity } from './tasks/store/task-event.entity.js';
import { TaskEntity } from './tasks/store/task.entity.js';

export const ENTITIES = [
  SettingEntity,
  NodeEntity,
  TopicEntity,
  RateWindowEntity,
  ProviderFactEntity,
  ApiKeyEntity,
  RoutingEntryEntity,
  TaskEntity,
  TaskEventEntity,
  TaskOrderEntity,
  ChildTaskEntity,
  RemoteCallEntity,
  FinishedTaskCountEntity,
  HoldEntity,
  LedgerEntity,
  SpendTotalEntity,
  RoutingDecisionEntity,
  PushConfigEntity,
  McpCallEntity,
  AuditEntity,
  JobEntity,
  SubmissionEntity,
];
