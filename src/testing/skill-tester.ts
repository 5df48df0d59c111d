import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type INestApplicationContext, Module, type ModuleMetadata, type Type } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { lastValueFrom, toArray } from 'rxjs';
import type { Caller } from '../auth/caller.js';
import type { JsonObject } from '../common/json.js';
import type { SignalboxOptions } from '../config/module-options.js';
import { SignalboxModule } from '../signalbox.module.js';
import { type Part, textOf } from '../skills/message.js';
import { partsOf } from '../skills/outcome.js';
import { SKILL_DEFINITION, type SkillDefinition } from '../skills/skill.decorator.js';
import type { SkillHandler } from '../skills/skill.js';
import type { TaskState } from '../tasks/task-state.js';
import type { Task } from '../tasks/task.js';
import { TasksService } from '../tasks/tasks.service.js';
import { type Script, SimulatedProvider } from './simulated-provider/index.js';

const CALLER: Caller = { id: 'test:caller', role: 'agent' };

/** USD per million tokens. */
const MODEL = { id: 'model', price: { input: 1, output: 2 }, contextWindow: 128_000 };

/** `imports` and `providers` supply what the skill injects, or stand-ins for it. */
export interface SkillTesterOptions extends Pick<ModuleMetadata, 'imports' | 'providers'> {
  /** How the simulated provider answers the router. */
  script?: Script;
  settings?: SignalboxOptions;
}

export interface TestedTurn {
  state: TaskState;
  /** What the skill emitted in this turn. Text that is emitted without a pause may come as one chunk. */
  chunks: Part[];
  /** The text chunks, joined. */
  text: string;
  progress: string[];
  /** The question, the reply, or the reason for a failure. */
  message: string | undefined;
  /** With the history, artifacts and metadata of all its turns. */
  task: Task;
  /** Answers the skill's question, and runs the next turn. */
  answer(input: string | Part[], options?: JsonObject): Promise<TestedTurn>;
}

@Module({})
class TesterModule {}

/** Runs one skill on the real task engine and router, with a throwaway database and no A2A server. */
export class SkillTester {
  private constructor(
    private readonly skillId: string,
    private readonly folder: string,
    readonly app: INestApplicationContext,
    readonly provider: SimulatedProvider,
  ) {}

  static async start(skill: Type<SkillHandler>, options: SkillTesterOptions = {}): Promise<SkillTester> {
    const definition = Reflect.getMetadata(SKILL_DEFINITION, skill) as SkillDefinition | undefined;
    if (!definition) throw new TypeError(`${skill.name} has no @Skill decorator`);
    const { script, settings, imports = [], providers = [] } = options;
    const folder = mkdtempSync(join(tmpdir(), 'signalbox-skill-'));
    const provider = await SimulatedProvider.start({ script });
    const signalbox = SignalboxModule.forRoot({
      databaseUrl: `sqlite:${join(folder, 'tasks.sqlite')}`,
      logLevel: 'silent',
      providers: [{ id: 'simulated', baseUrl: provider.baseUrl, models: [MODEL] }],
      ...settings,
      tasks: { shutdownGrace: '1ms', ...settings?.tasks },
    });
    const root = { module: TesterModule, imports: [signalbox, ...imports], providers: [skill, ...providers] };
    try {
      const app = await NestFactory.createApplicationContext(root, { logger: false, abortOnError: false });
      return new SkillTester(definition.id, folder, app, provider);
    } catch (error) {
      await discard(provider, folder);
      throw error;
    }
  }

  /** Starts a task and waits for its first turn to end. Rejects, as the server would, if the request is not valid. */
  run(input: string | Part[], options: JsonObject = {}): Promise<TestedTurn> {
    return this.turn(input, options);
  }

  async close(): Promise<void> {
    await this.app.close();
    await discard(this.provider, this.folder);
  }

  private async turn(input: string | Part[], metadata: JsonObject, taskId?: string): Promise<TestedTurn> {
    const tasks = this.app.get(TasksService);
    const messages = [{ messageId: randomUUID(), role: 'user' as const, parts: partsOf(input) }];
    const stream = tasks.stream(CALLER, { skill: this.skillId, messages, metadata, taskId });
    const updates = await lastValueFrom(stream.pipe(toArray()));
    const task = await tasks.get(CALLER, updates[0]?.task.id ?? '');
    const chunks = updates
      .flatMap((update) => (update.type === 'chunk' ? update.chunk.part : []))
      .filter((part) => part.kind !== 'text' || part.text !== '');
    return {
      state: task.status.state,
      chunks,
      text: chunks.map((part) => textOf([part])).join(''),
      progress: updates.flatMap((update) =>
        update.type === 'status' && !update.final && update.status.message ? textOf(update.status.message.parts) : [],
      ),
      message: task.status.message && textOf(task.status.message.parts),
      task,
      answer: (next, options = {}) => this.turn(next, options, task.id),
    };
  }
}

async function discard(provider: SimulatedProvider, folder: string): Promise<void> {
  await provider.close();
  rmSync(folder, { recursive: true, force: true });
}
