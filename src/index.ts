export type { Caller } from './auth/caller.js';
export { invalidParams, RequestError } from './common/errors.js';
export { type Config, resolveConfig } from './config/config.js';
export type { SignalboxOptions } from './config/module-options.js';
export { RouteOptions } from './routing/route-options.js';
export type { RouteRequest, RouteResult } from './routing/routed-call.js';
export { Router } from './routing/router.js';
export { type RunningServer, startServer } from './server.js';
export { SignalboxModule } from './signalbox.module.js';
export type { ChildRequest, ChildResult } from './skills/child.js';
export {
  type Artifact,
  type DataPart,
  type FilePart,
  type Message,
  type Part,
  textOf,
  type TextPart,
} from './skills/message.js';
export { askForAuth, askForInput, complete, reject, reply, SkillError, type SkillOutcome } from './skills/outcome.js';
export { Skill, type SkillDefinition } from './skills/skill.decorator.js';
export type { ChunkOptions, RelatedTask, SkillContext, SkillHandler, SkillRequest } from './skills/skill.js';
export type { SendRequest } from './tasks/send-request.js';
export type { TaskState } from './tasks/task-state.js';
export type { TaskUpdate } from './tasks/task-update.js';
export type { Task } from './tasks/task.js';
export { TasksService } from './tasks/tasks.service.js';
