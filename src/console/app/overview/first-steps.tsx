import { useSession } from '../api/session.js';
import { Card } from '../components/layout.js';
import { link } from '../route.js';

export function FirstSteps({ hasProvider, hasTask }: { hasProvider: boolean; hasTask: boolean }) {
  const { server } = useSession();
  const steps = [
    {
      done: hasProvider,
      view: 'providers',
      action: 'Add a provider',
      why: 'Signalbox needs a model to route to: a vendor’s, or one that you run.',
    },
    {
      done: hasTask,
      view: 'playground',
      action: 'Send a first task',
      why: 'Watch the answer stream, then see which model was chosen and what it cost.',
    },
    {
      done: false,
      view: 'endpoints',
      action: 'Connect an agent',
      why: server.keyless
        ? 'Copy a snippet. Until it has a key, the server answers only this machine.'
        : 'Issue it a key with a budget, and copy a snippet.',
    },
  ];
  const next = steps.find(({ done }) => !done);
  return (
    <Card title="Get started">
      <ol class="steps">
        {steps.map((step) => (
          <li key={step.view}>
            <p class="muted">{step.why}</p>
            {step.done ? (
              <span class="badge good">Done</span>
            ) : (
              <a class={step === next ? 'button primary' : 'button'} href={link(step.view)}>
                {step.action}
              </a>
            )}
          </li>
        ))}
      </ol>
    </Card>
  );
}
