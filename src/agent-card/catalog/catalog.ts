import { Injectable } from '@nestjs/common';
import { DiscoveryService } from '@nestjs/core';
import type { RegisteredSkill } from '../../skills/registered-skill.js';
import { SkillRegistry } from '../../skills/skill-registry.js';
import { controllersWithArea } from '../api-area.decorator.js';
import { type CommandDefinition, COMMANDS, PROGRAM } from './commands.js';
import { routesIn } from './endpoints.js';

export const CATEGORIES = ['skill', 'api', 'cli'] as const;
export type Category = (typeof CATEGORIES)[number];

export type CatalogEntry = {
  /** Unique in its category. */
  id: string;
  name: string;
  description: string;
  area: string;
  /** Its endpoints or commands. */
  usage: string[];
} & (
  { category: 'skill'; skill: RegisteredSkill } | { category: 'api' } | { category: 'cli'; command: CommandDefinition }
);

export function documentPathOf({ category, id }: CatalogEntry): string {
  return `/catalog/${category}/${encodeURIComponent(id)}/SKILL.md`;
}

/** All that this server offers, read from the registries that make it work. */
@Injectable()
export class Catalog {
  /** Only skills come and go while the server runs. */
  private fixedEntries: CatalogEntry[] | undefined;

  constructor(
    private readonly skills: SkillRegistry,
    private readonly discovery: DiscoveryService,
  ) {}

  entries(): CatalogEntry[] {
    this.fixedEntries ??= [
      ...this.apiAreas(),
      ...Object.entries<CommandDefinition>(COMMANDS).map(([id, command]) => commandEntry(id, command)),
    ];
    return [...this.skills.all().map(skillEntry), ...this.fixedEntries];
  }

  /** Controllers that share an id make one area. */
  private apiAreas(): CatalogEntry[] {
    const areas = new Map<string, CatalogEntry>();
    for (const { controller, area: definition } of controllersWithArea(this.discovery)) {
      const area = areas.get(definition.id) ?? { ...definition, category: 'api', area: definition.id, usage: [] };
      area.usage.push(...routesIn(controller).map(({ method, path }) => `${method} ${path}`));
      areas.set(area.id, area);
    }
    return [...areas.values()];
  }
}

function skillEntry(skill: RegisteredSkill): CatalogEntry {
  const { id, name, description, tags } = skill.definition;
  return { id, name, description, category: 'skill', area: tags?.[0] ?? id, usage: ['POST /a2a'], skill };
}

function commandEntry(id: string, command: CommandDefinition): CatalogEntry {
  const name = `${PROGRAM} ${id}`;
  return { id, name, description: command.description, category: 'cli', area: id, usage: [name], command };
}
