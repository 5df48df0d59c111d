import { Injectable } from '@nestjs/common';
import { excerpt, RequestError, StartupError } from '../common/errors.js';
import { RegisteredSkill } from './registered-skill.js';
import type { SkillDefinition } from './skill.decorator.js';
import type { SkillHandler } from './skill.js';

/** Skills that come and go while the server runs. Each has the family's id, or that followed by a dash and more. */
export interface SkillFamily {
  readonly id: string;
  readonly offered: readonly RegisteredSkill[];
  /** The member with this id, whether or not it is on offer. */
  named(id: string): RegisteredSkill | undefined;
}

@Injectable()
export class SkillRegistry {
  private readonly skills = new Map<string, RegisteredSkill>();
  private readonly families: SkillFamily[] = [];

  register(definition: SkillDefinition, handler: SkillHandler): void {
    const rival = this.skills.get(definition.id);
    if (rival) {
      const classes = `${rival.handler.constructor.name} and ${handler.constructor.name}`;
      throw new StartupError(`The skills ${classes} both have the id "${definition.id}". Give one of them another.`);
    }
    this.skills.set(definition.id, new RegisteredSkill(definition, handler));
  }

  addFamily(family: SkillFamily): void {
    this.families.push(family);
  }

  isFamily(id: string): boolean {
    return this.families.some((family) => family.id === id);
  }

  all(): RegisteredSkill[] {
    const offered = this.families.flatMap((family) => family.offered).filter(({ id }) => !this.skills.has(id));
    return [...this.skills.values(), ...offered];
  }

  find(id: string): RegisteredSkill | undefined {
    return this.skills.get(id) ?? this.all().find((skill) => skill.id === id);
  }

  /** For a task that exists already, whose skill may have left its family since. */
  ofTask(id: string): RegisteredSkill | undefined {
    return this.find(id) ?? this.families.flatMap((family) => family.named(id) ?? [])[0];
  }

  get(id: string): RegisteredSkill {
    const skill = this.find(id);
    if (skill) return skill;
    throw new RequestError('unknown_skill', `Unknown skill: ${excerpt(id)}`, { field: 'params.metadata.skill' });
  }
}
