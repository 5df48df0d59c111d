import type { ComponentChildren, TargetedSubmitEvent } from 'preact';
import { useState } from 'preact/hooks';
import { messageOf } from '../api/client.js';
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
