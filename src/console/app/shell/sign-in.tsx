import { Field } from '../components/field.js';
import { Form } from '../components/form.js';
import { Notice } from '../components/states.js';

export function SignIn({ problem, onSubmit }: { problem?: string; onSubmit: (key: string) => Promise<void> }) {
  return (
    <main class="sign-in">
      <div class="card">
        <img src="icon.svg" alt="" width="44" height="44" />
        <h1>Sign in to Signalbox</h1>
        <p class="muted">
          Use <code>SIGNALBOX_ADMIN_KEY</code>, or any key with the admin role. It is kept only until this tab closes.
        </p>
        <Form submit="Sign in" onSubmit={({ key = '' }) => onSubmit(key.trim())}>
          <Field
            label="Admin key"
            name="key"
            autocomplete="current-password"
            type="password"
            pattern="\s*[!-~]+\s*"
            required
            autofocus
          />
          {problem && <Notice>{problem}</Notice>}
        </Form>
      </div>
    </main>
  );
}
