import { useState } from 'preact/hooks';
import type { Part } from '../api/types.js';
import type { Feed } from '../api/use-feed.js';
import { Empty, Notice, Skeleton } from '../components/states.js';
import { count, words } from '../format.js';
import { saidIn, type TaskLog } from './task-log.js';

/** A task can hold megabytes, which a browser is slow to lay out. */
const SHOWN_CHARACTERS = 20_000;
const SHOWN_TURNS = 200;

export function Conversation({ log: { turns, state } }: { log: TaskLog }) {
  const first = Math.max(0, turns.length - SHOWN_TURNS);
  return (
    <div class="stack">
      {first > 0 && <p class="muted">The first {count(first)} messages are left out.</p>}
      {turns.slice(first).map(({ role, parts }, index) => (
        <div key={first + index} class={role === 'agent' ? 'turn agent' : 'turn'}>
          <small>{words(role)}</small>
          <LongText text={parts.map(textOf).join('\n')} />
        </div>
      ))}
      {state === 'working' && <span class="dot busy muted">Working…</span>}
    </div>
  );
}

function textOf(part: Part): string {
  if (part.kind === 'text') return part.text;
  if (part.kind === 'data') return JSON.stringify(part.data, null, 2);
  return `[${['File', part.filename, part.mediaType, part.url].filter(Boolean).join(' · ')}]`;
}

function LongText({ text }: { text: string }) {
  const [shown, setShown] = useState(SHOWN_CHARACTERS);
  return (
    <>
      <p class="verbatim">{text.slice(0, shown)}</p>
      {text.length > shown && (
        <button type="button" onClick={() => setShown(shown * 4)}>
          Show more ({count(text.length - shown)} characters left)
        </button>
      )}
    </>
  );
}

export function Failure({ log }: { log: TaskLog }) {
  if (log.state !== 'failed') return null;
  return (
    <Notice>
      <div>
        <strong>Why it failed</strong>
        <LongText text={saidIn(log.statuses.at(-1)) || 'No reason was given.'} />
      </div>
    </Notice>
  );
}

/** Stands in for a task that has not been read. */
export function NoLog({ feed: { state } }: { feed: Feed }) {
  if (state === 'missing')
    return <Empty title="There is no such task">Its id may be wrong, or it has been purged.</Empty>;
  return state === 'reconnecting' ? <Notice>The task could not be read. Trying again…</Notice> : <Skeleton />;
}
