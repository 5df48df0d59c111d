import { Catalog, type Category, CATEGORIES, documentPathOf } from '../agent-card/catalog/catalog.js';
import { PublicAddress } from '../agent-card/public-address.js';
import { oneOf, Optional } from '../common/validation.js';
import type { SkillOutcome } from '../skills/outcome.js';
import { Skill } from '../skills/skill.decorator.js';
import type { SkillContext, SkillHandler, SkillRequest } from '../skills/skill.js';
import { blocks, table } from '../status/markdown.js';
import { report } from './report.js';

class CapabilityOptions {
  @Optional(oneOf(CATEGORIES)) category?: Category;
}

@Skill({
  id: 'list-capabilities',
  name: 'List Capabilities',
  description: "Lists this server's skills, API areas and commands, each with a link to its SKILL.md.",
  tags: ['catalog', 'discovery', 'skills'],
  examples: ['List all capabilities'],
  options: CapabilityOptions,
  restartable: true,
})
export class ListCapabilitiesSkill implements SkillHandler<CapabilityOptions> {
  constructor(
    private readonly catalog: Catalog,
    private readonly address: PublicAddress,
  ) {}

  run({ options }: SkillRequest<CapabilityOptions>, task: SkillContext): SkillOutcome {
    const all = this.catalog.entries();
    const baseUrl = this.address.baseUrl ?? '';
    const entries = all
      .filter(({ category }) => category === (options.category ?? category))
      .map((entry) => {
        const { id, name, description, category, area, usage } = entry;
        return { id, name, description, category, area, usage, rawUrl: baseUrl + documentPathOf(entry) };
      });
    const coverageOf = (wanted: Category) => {
      const count = (rows: { category: Category }[]) => rows.filter(({ category }) => category === wanted).length;
      return { have: count(entries), total: count(all) };
    };
    const text = blocks(
      '# Signalbox capabilities',
      `Total: ${entries.length}`,
      table(entries, {
        ID: ({ id }) => id,
        Name: ({ name }) => name,
        Category: ({ category }) => category,
        Area: ({ area }) => area,
        'Endpoints/Commands': ({ usage }) => usage.join(', '),
        'Raw URL': ({ rawUrl }) => rawUrl,
      }),
    );
    return report(task, text, {
      coverage: Object.fromEntries(CATEGORIES.map((category) => [category, coverageOf(category)])),
      totalSkills: entries.length,
      generatedAt: new Date().toISOString(),
      source: 'agent-skills-catalog',
      entries,
    });
  }
}
