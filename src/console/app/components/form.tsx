import type { ComponentChildren, TargetedSubmitEvent } from 'preact';
import { useEffect, useId, useRef, useState } from 'preact/hooks';
import { messageOf } from '../api/client.js';
import { refine, type Route } from '../route.js';
import { Notice } from './states.js';

/** A form's fields by name, without the empty ones. */
export type Values = Partial<Record<string, string>>;

export function valuesOf(form: HTMLFormElement): Values {
  return Object.fromEntries([...new FormData(form)].filter(([, value]) => value !== '')) as Values;
}

export function listIn(text: string | undefined): string[] | undefined {
  return text?.split(/[\s,]+/).filter(Boolean);
}

/** Runs one piece of work at a time, and keeps its failure. */
export function useAction() {
  const [state, setState] = useState<{ busy?: boolean; error?: string }>({});
  const run = async (work: () => Promise<unknown>) => {
    setState({ busy: true });
    try {
      await work();
      setState({});
    } catch (error) {
      setState({ error: messageOf(error) });
    }
  };
  return { ...state, run: (work: () => Promise<unknown>) => void (state.busy ? undefined : run(work)) };
}

export interface FormProps {
  submit: string;
  danger?: boolean;
  onSubmit: (values: Values) => Promise<unknown>;
  /** Other buttons, which come before the one that submits. */
  buttons?: ComponentChildren;
  children: ComponentChildren;
}

export function Form({ submit, danger, onSubmit, buttons, children }: FormProps) {
  const { busy, error, run } = useAction();
  const submitted = (event: TargetedSubmitEvent<HTMLFormElement>) => {
    event.preventDefault();
    const values = valuesOf(event.currentTarget);
    run(() => onSubmit(values));
  };
  return (
    <form class="stack" autocomplete="off" onSubmit={submitted}>
      {children}
      {error && <Notice>{error}</Notice>}
      <div class="actions end">
        {buttons}
        <button class={danger ? 'danger' : 'primary'} aria-disabled={busy}>
          {submit}
        </button>
      </div>
    </form>
  );
}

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
