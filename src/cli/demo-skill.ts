import { oneOf, Optional } from '../common/validation.js';
import { RouteOptions } from '../routing/route-options.js';
import { Router } from '../routing/router.js';
import { askForInput, complete, type SkillOutcome } from '../skills/outcome.js';
import { Skill } from '../skills/skill.decorator.js';
import type { SkillContext, SkillHandler, SkillRequest } from '../skills/skill.js';

class TripOptions extends RouteOptions {
  @Optional(oneOf(['first', 'standard'])) seat = 'standard';
}

@Skill({
  id: 'simulated-trip',
  name: 'Simulated trip planner',
  description: 'Asks where you are going, then has a simulated model plan the trip.',
  examples: ['Plan a trip by train'],
  options: TripOptions,
})
export class DemoTripSkill implements SkillHandler<TripOptions> {
  constructor(private readonly router: Router) {}

  async run({ text, options }: SkillRequest<TripOptions>, task: SkillContext): Promise<SkillOutcome> {
    if (!task.checkpoint) {
      await task.saveCheckpoint(true);
      return askForInput('Where would you like to go?');
    }
    await this.router.complete(task, {
      messages: [{ role: 'user', parts: [{ kind: 'text', text: `Plan a ${options.seat} class trip to ${text}` }] }],
      options,
      onText: (piece, last) => task.emitText(piece, { last }),
    });
    return complete();
  }
}
