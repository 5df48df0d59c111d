import { useEffect, useId, useRef } from 'preact/hooks';
import { refine, type Route } from '../route.js';

export interface FieldProps {
  label: string;
  name: string;
  hint?: string;
  /** What it holds until the operator changes it. */
  initial?: string | number;
  /** Makes it a list to choose from. */
  choices?: (string | [value: string, label: string])[];
  /** Offered as the operator types. Anything else may be typed too. */
  suggestions?: string[];
  rows?: number;
  type?: 'text' | 'number' | 'password' | 'url' | 'date';
  placeholder?: string;
  pattern?: string;
  required?: boolean;
  autofocus?: boolean;
  autocomplete?: string;
  onChange?: (value: string) => void;
}

export function Field({
  label,
  hint,
  initial = '',
  choices,
  suggestions,
  rows,
  type = 'text',
  pattern,
  placeholder,
  onChange,
  ...rest
}: FieldProps) {
  const id = useId();
  const common = {
    ...rest,
    id,
    'aria-describedby': hint && `${id}-hint`,
    onChange: ({ currentTarget }: { currentTarget: { value: string } }) => onChange?.(currentTarget.value),
  };
  const typed = { ...common, placeholder, defaultValue: String(initial) };
  const options = choices?.map((choice) => (typeof choice === 'string' ? ([choice, choice] as const) : choice));
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {options ? (
        <select {...common}>
          {options.map(([value, text]) => (
            <option key={value} value={value} {...{ defaultSelected: value === initial }}>
              {text}
            </option>
          ))}
        </select>
      ) : rows ? (
        <textarea {...typed} rows={rows} />
      ) : (
        <input
          {...typed}
          {...({ type } as { type: 'text' })}
          pattern={pattern}
          list={suggestions && `${id}-list`}
          step={type === 'number' ? 'any' : undefined}
        />
      )}
      {suggestions && (
        <datalist id={`${id}-list`}>
          {suggestions.map((value) => (
            <option key={value} value={value} />
          ))}
        </datalist>
      )}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

/** A field that is a parameter of the view's address. */
export function Filter({ route, initial, ...field }: FieldProps & { route: Route }) {
  const value = route.params[field.name] ?? initial ?? '';
  const box = useRef<HTMLDivElement>(null);
  // The address also changes by links and by the back button.
  useEffect(() => {
    const control = box.current?.querySelector<HTMLInputElement>('input, select');
    if (control && control.value !== value) control.value = String(value);
  }, [value]);
  return (
    <div ref={box}>
      <Field {...field} initial={value} onChange={(changed) => refine({ [field.name]: changed.trim() })} />
    </div>
  );
}
