import type { ComponentChildren } from 'preact';
import { useEffect } from 'preact/hooks';

interface SectionProps {
  title: string;
  /** What the figures cover, or what the section is for. */
  note?: ComponentChildren;
  actions?: ComponentChildren;
  children: ComponentChildren;
}

function Heading({ note, actions, children }: Omit<SectionProps, 'title'>) {
  return (
    <div class="heading">
      <div>
        {children}
        {note && <p class="muted">{note}</p>}
      </div>
      {actions && <div class="actions">{actions}</div>}
    </div>
  );
}

export function Page({ title, children, ...rest }: SectionProps) {
  useEffect(() => void (document.title = `${title} · Signalbox`), [title]);
  return (
    <div class="page">
      <Heading {...rest}>
        <h1>{title}</h1>
      </Heading>
      {children}
    </div>
  );
}

export function Card({ title, children, ...rest }: SectionProps) {
  return (
    <section class="card">
      <Heading {...rest}>
        <h2>{title}</h2>
      </Heading>
      {children}
    </section>
  );
}

export function Facts({ facts }: { facts: Record<string, ComponentChildren> }) {
  return (
    <dl class="facts">
      {Object.entries(facts).map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
