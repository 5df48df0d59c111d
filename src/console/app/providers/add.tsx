import { useSession } from '../api/session.js';
import { Ask } from '../components/dialog.js';
import { Field } from '../components/field.js';
import { listIn, type Values } from '../components/form.js';

export function AddProvider({ onAdded }: { onAdded: () => void }) {
  const { api, server } = useSession();
  const add = async ({ apiKeys, models, input, output, ...rest }: Values) => {
    if ((input ?? output) !== undefined && models === undefined)
      throw new Error('A price needs the models that it is for.');
    const price = (input ?? output) === undefined ? undefined : { input, output };
    await api.send('POST', 'api/admin/providers', {
      ...rest,
      apiKeys: listIn(apiKeys),
      models: listIn(models)?.map((id) => ({ id, price })),
    });
    onAdded();
  };
  return (
    <Ask primary label="Add provider" title="Add a provider" submit="Add" onSubmit={add}>
      <div class="pair">
        <Field label="Id" name="id" required placeholder="openai" />
        <Field label="Preset" name="preset" choices={[['', 'By id or address'], ...server.presets]} />
      </div>
      <div class="pair">
        <Field label="Base URL" name="baseUrl" type="url" hint="With its version, such as /v1. A preset has one." />
        <Field
          label="API format"
          name="kind"
          choices={[['', 'The preset’s, or openai'], 'openai', 'anthropic', 'gemini']}
        />
      </div>
      <Field
        label="API keys"
        name="apiKeys"
        autocomplete="new-password"
        type="password"
        hint="Separate several with commas. They are never shown again."
      />
      <Field label="Models" name="models" hint="Separate them with commas, or leave this empty to ask the provider." />
      <div class="pair">
        <Field
          label="Input price"
          name="input"
          type="number"
          hint="USD a million tokens"
          placeholder="From the catalog"
        />
        <Field
          label="Output price"
          name="output"
          type="number"
          hint="USD a million tokens"
          placeholder="From the catalog"
        />
      </div>
    </Ask>
  );
}

export function AddCombo({ example, onAdded }: { example?: string; onAdded: () => void }) {
  const { api, server } = useSession();
  const add = ({ targets, ...rest }: Values) =>
    api.send('POST', 'api/admin/combos', { ...rest, targets: listIn(targets) }).then(onAdded);
  return (
    <Ask label="Add combo" title="Add a combo" submit="Add" onSubmit={add}>
      <div class="pair">
        <Field label="Id" name="id" required placeholder="fast-coding" />
        <Field label="Strategy" name="strategy" choices={server.strategies} />
      </div>
      <Field
        label="Targets"
        name="targets"
        rows={4}
        required
        placeholder={example}
        hint="One provider/model to a line, in order of priority."
      />
    </Ask>
  );
}
