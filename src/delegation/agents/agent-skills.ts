import { Injectable } from '@nestjs/common';
import type { AgentSettings } from '../../config/agent-settings.js';
import { Config } from '../../config/config.js';
import type { SkillOutcome } from '../../skills/outcome.js';
import { SkillRegistry } from '../../skills/skill-registry.js';
import type { SkillContext, SkillHandler, SkillRequest } from '../../skills/skill.js';
import { AgentOptions } from './agent-options.js';
import { Delegator } from './delegator.js';

class ConfiguredAgent implements SkillHandler<AgentOptions> {
  constructor(
    private readonly agent: AgentSettings,
    private readonly delegator: Delegator,
  ) {}

  run(request: SkillRequest<AgentOptions>, task: SkillContext): Promise<SkillOutcome> {
    return this.delegator.run(this.agent, request, task);
  }
}

/** Offers each entry of `agents` as a skill. It does so as it is made, which is before `defaultSkill` is checked. */
@Injectable()
export class AgentSkills {
  constructor(config: Config, registry: SkillRegistry, delegator: Delegator) {
    for (const agent of config.agents) {
      const { id, name = id, description = `Passes the task to the agent ${name}.`, tags } = agent;
      // The agent's own card would say what it takes, but the start must not wait for that.
      const modes = ['text/plain', 'application/json', '*/*'];
      registry.register(
        {
          id,
          name,
          description,
          tags,
          options: AgentOptions,
          inputModes: modes,
          outputModes: modes,
          restartable: true,
        },
        new ConfiguredAgent(agent, delegator),
      );
    }
  }
}
