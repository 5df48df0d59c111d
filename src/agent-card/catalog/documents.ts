import { getMetadataStorage, ValidationTypes } from 'class-validator';
import { stringify } from 'yaml';
import { validatedFieldsOf } from '../../common/class-checker.js';
import { type Class, problemsOf, RULE, type Rule } from '../../common/validation.js';
import type { RegisteredSkill } from '../../skills/registered-skill.js';
import { blocks, plain, section, table } from '../../status/markdown.js';
import type { CatalogEntry } from './catalog.js';
import type { CommandDefinition } from './commands.js';

interface Access {
  baseUrl: string;
  keyRequired: boolean;
}

/** An entry's SKILL.md. */
export function documentOf(entry: CatalogEntry, access: Access): string {
  const { id, name, description } = entry;
  const frontMatter = `---\n${stringify({ name: id, description }, { lineWidth: 0 })}---`;
  return `${blocks(frontMatter, `# ${plain(name)}`, plain(description), bodyOf(entry, access))}\n`;
}

function bodyOf(entry: CatalogEntry, access: Access): string {
  if (entry.category === 'skill') return skillBody(entry.skill, access);
  if (entry.category === 'cli') return commandBody(entry.name, entry.command);
  return blocks('## Endpoints', `Paths follow ${access.baseUrl}`, code('', entry.usage));
}

function commandBody(
  name: string,
  { arguments: given = {}, options, commands = {}, notes }: CommandDefinition,
): string {
  const subcommands = Object.entries(commands).map(([id, command]) =>
    blocks(`## ${name} ${id}`, plain(command.description), commandBody(`${name} ${id}`, command)),
  );
  return blocks(
    code('', [[name, ...Object.keys(given)].join(' ')]),
    table(Object.entries({ ...given, ...options }), { Input: ([input]) => input, Meaning: ([, meaning]) => meaning }),
    notes !== undefined && code('', [notes]),
    ...subcommands,
  );
}

function skillBody({ id, definition, inputModes, outputModes }: RegisteredSkill, access: Access): string {
  const { options: type, examples = [] } = definition;
  const options = type ? optionsOf(type) : [];
  const required = options.filter((option) => option.required).map(({ name }) => name);
  const params = { skill: id, messages: [{ role: 'user', content: examples[0] ?? 'Hello' }] };
  return blocks(
    plain(`It takes ${inputModes.join(', ')} and answers in ${outputModes.join(', ')}.`),
    options.length > 0 && '## Options\n\nSend them in `params.metadata`.',
    table(options, {
      Option: ({ name }) => name,
      Value: ({ expected }) => expected,
      Required: (option) => (option.required ? 'yes' : 'no'),
    }),
    section('Examples', examples.map((example) => `- ${plain(example)}`).join('\n')),
    '## Call',
    required.length > 0 && `First add ${plain(required.join(', '))} to \`params.metadata\`.`,
    code('sh', [
      `curl ${access.baseUrl}/a2a -H 'Content-Type: application/json' \\`,
      `  ${access.keyRequired ? '-H "Authorization: Bearer $SIGNALBOX_API_KEY" ' : ''}-d @- <<'JSON'`,
      JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'message/send', params }),
      'JSON',
    ]),
    `A standard A2A client sends a message with \`{"skill": "${id}"}\` in its metadata.`,
  );
}

function optionsOf(type: Class) {
  const rules = getMetadataStorage().getTargetValidationMetadatas(type, '', false, false);
  const missing = problemsOf(new type(), '').map(({ field }) => field);
  return validatedFieldsOf(type).map((name) => ({
    name,
    required: missing.includes(name),
    expected: rules
      .filter((rule) => rule.propertyName === name && rule.type === ValidationTypes.CUSTOM_VALIDATION)
      .map(expectationOf)
      .join('; '),
  }));
}

/** Our own rules say what they expect. Of class-validator's, only the name and the arguments are known. */
function expectationOf({ name = 'custom', constraints = [] }: { name?: string; constraints?: unknown[] }): string {
  if (name === RULE) return (constraints[0] as Rule).expected;
  const given = constraints.flat().filter((value) => typeof value === 'string' || typeof value === 'number');
  return [name, ...given].join(' ');
}

function code(language: string, lines: string[]): string {
  return ['```' + language, ...lines, '```'].join('\n');
}
