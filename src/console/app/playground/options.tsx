import type { OptionSchema, Skill } from '../api/types.js';
import { Field } from '../components/field.js';
import type { Values } from '../components/form.js';
import { words } from '../format.js';
import { useRouterHelp } from './router-help.js';

const fieldName = (option: string) => `option:${option}`;
const isNumber = ({ type }: OptionSchema) => type === 'number' || type === 'integer';
const choicesOf = (schema: OptionSchema) => schema.enum ?? (schema.type === 'boolean' ? [true, false] : undefined);
const shown = (value: unknown) => (typeof value === 'string' ? value : JSON.stringify(value));

/** A field for each option in a skill's schema. Lists and objects are written as JSON. */
export function OptionFields({ skill: { options } }: { skill: Skill }) {
  const help = useRouterHelp(Object.keys(options.properties));
  return (
    <div class="pair">
      {Object.entries(options.properties).map(([name, schema]) => {
        const choices = choicesOf(schema)?.map(shown);
        const fallback = schema.default === undefined ? undefined : `Default: ${shown(schema.default)}`;
        return (
          <Field
            key={name}
            label={words(name)}
            name={fieldName(name)}
            required={options.required?.includes(name)}
            type={isNumber(schema) ? 'number' : 'text'}
            choices={choices && [['', fallback ?? 'Not set'], ...choices]}
            placeholder={
              fallback ?? (schema.type === 'array' || schema.type === 'object' ? `A JSON ${schema.type}` : undefined)
            }
            hint={choices ? undefined : schema.description?.replace(/^Must be a/, 'A')}
            {...help[name]}
          />
        );
      })}
    </div>
  );
}

export function optionsIn(values: Values, { options }: Skill): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(options.properties).map(([name, schema]) => [name, valueOf(values[fieldName(name)], schema)]),
  );
}

function valueOf(text: string | undefined, schema: OptionSchema): unknown {
  const choices = choicesOf(schema);
  if (choices) return choices.find((choice) => shown(choice) === text);
  if (text === undefined || schema.type === 'string') return text;
  if (isNumber(schema)) return Number(text);
  try {
    return JSON.parse(text);
  } catch {
    // The server checks it, and names the option if it is wrong.
    return text;
  }
}
