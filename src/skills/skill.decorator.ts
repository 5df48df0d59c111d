import { applyDecorators, Injectable, SetMetadata } from '@nestjs/common';
import type { Class } from '../common/validation.js';

export interface SkillDefinition {
  id: string;
  name: string;
  description: string;
  tags?: string[];
  examples?: string[];
  /** A class-validator class. The caller's metadata is checked against it before a task exists. */
  options?: Class;
  /** Media types, which may end in `/*`. Both default to text and JSON. */
  inputModes?: string[];
  outputModes?: string[];
  /** A duration such as `2h`, for a skill that may stay silent for longer than `tasks.ttl`. */
  ttl?: string;
  /** Running it again does no harm, so after a crash it is restarted with its checkpoint instead of failed. */
  restartable?: boolean;
  /**
   * For a restartable skill that, once it has a checkpoint, only follows work done elsewhere. A stop then does not wait
   * for it, and it is restarted any number of times. If its caller has lost access, it runs as one who may use nothing.
   */
  follower?: boolean;
}

export const SKILL_DEFINITION = 'signalbox:skill';

/** Marks a provider that implements `SkillHandler`. */
export function Skill(definition: SkillDefinition): ClassDecorator {
  return applyDecorators(Injectable(), SetMetadata(SKILL_DEFINITION, definition));
}
