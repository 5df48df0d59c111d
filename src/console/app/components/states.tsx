import type { ComponentChildren } from 'preact';
import type { Feed } from '../api/use-feed.js';
import type { Query } from '../api/use-query.js';
import { moment, words } from '../format.js';

export type Tone = 'good' | 'busy' | 'warn' | 'bad' | 'quiet';

const TONES: Partial<Record<string, Tone>> = {
  completed: 'good',
  healthy: 'good',
  active: 'good',
  live: 'good',
  submitted: 'busy',
  working: 'busy',
  'input-required': 'warn',
  'auth-required': 'warn',
  recovering: 'warn',
  unsteady: 'warn',
  reconnecting: 'warn',
  failed: 'bad',
  down: 'bad',
};

export function toneOf(state: string): Tone {
  return TONES[state] ?? 'quiet';
}

export function Badge({ state }: { state: string }) {
  return <span class={`badge ${toneOf(state)}`}>{words(state)}</span>;
}

export function FeedStatus({ feed: { state, reconnectedAt } }: { feed: Feed }) {
  return (
    <span role="status" class="actions">
      {reconnectedAt && <span class="muted">Reconnected at {moment(reconnectedAt)}</span>}
      <Badge state={state} />
    </span>
  );
}

export function Notice({ tone = 'bad', children }: { tone?: Tone; children: ComponentChildren }) {
  return (
    <div class={`notice ${tone}`} role={tone === 'bad' ? 'alert' : 'status'}>
      {children}
    </div>
  );
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  );
}

export function Skeleton() {
  return (
    <div class="skeleton" role="status" aria-label="Loading">
      <i />
      <i />
      <i />
    </div>
  );
}

/** Shows a query's data, its absence or its failure. */
export function Loaded<T>({
  query: { data, error, reload },
  children,
}: {
  query: Query<T>;
  children: (data: T) => ComponentChildren;
}) {
  return (
    <>
      {error !== undefined && (
        <Notice>
          <span>
            {error} {data !== undefined && 'What is shown may be out of date.'}
          </span>
          <button type="button" onClick={reload}>
            Try again
          </button>
        </Notice>
      )}
      {data === undefined ? error === undefined && <Skeleton /> : children(data)}
    </>
  );
}
