import { announce } from '../../database/peers.js';
import { defineWrite } from '../../database/write.js';

/** The events of a task that come after one number, and up to another. */
export interface LogSpan {
  serial: number;
  after: number;
  through?: number;
}

/** Tells the other nodes which events a commit added. */
const signalFrom = (from: string) => ({ signal: `:serial || '.' || ${from} || '.' || :revision` });

export function commitsIn(signals: string[]): LogSpan[] {
  return signals.flatMap((signal) => {
    const [serial = 0, after = 0, through] = signal.split('.').map(Number);
    return through === undefined ? [] : { serial, after, through };
  });
}

export const insertTask = defineWrite(
  'insert_task',
  {
    serial: 'integer',
    id: 'text',
    owner: 'text',
    contextId: 'json',
    skill: 'text',
    fingerprint: 'text',
    state: 'text',
    revision: 'integer',
    at: 'integer',
    expiresAt: 'integer',
  },
  {
    sql: `INSERT INTO tasks
        (serial, id, owner, context_id, skill, fingerprint, state, revision, created_at, updated_at, expires_at, node)
      VALUES (:serial, :id, :owner, :contextId, :skill, :fingerprint, :state, :revision, :at, :at, :expiresAt, :node)
      ON CONFLICT (fingerprint) WHERE fingerprint IS NOT NULL DO NOTHING`,
    mustChange: true,
  },
  signalFrom('0'),
);

const advance = {
  serial: 'integer',
  from: 'integer',
  revision: 'integer',
  state: 'text',
  at: 'integer',
  expiresAt: 'integer',
} as const;

// The sum keeps PostgreSQL from reading the whole index of unfinished tasks, which it may take to be empty.
const UNCHANGED = 'serial = :serial AND revision = :from AND finished_at + 0 IS NULL';

const advanceStep = (alsoSet = '') => ({
  sql: `UPDATE tasks SET revision = :revision, state = :state, updated_at = :at, expires_at = :expiresAt, node = :node
    ${alsoSet} WHERE ${UNCHANGED}`,
  mustChange: true,
});

export const advanceTask = defineWrite('advance_task', advance, advanceStep(), signalFrom(':from'));

/** For output alone. Setting an indexed column rewrites its index, even with the value that it had. */
export const extendTask = defineWrite(
  'extend_task',
  { serial: 'integer', from: 'integer', revision: 'integer' },
  { sql: `UPDATE tasks SET revision = :revision WHERE ${UNCHANGED}`, mustChange: true },
  signalFrom(':from'),
);

export const finishTask = defineWrite('finish_task', advance, advanceStep(', finished_at = :at'), signalFrom(':from'), {
  sql: `INSERT INTO finished_task_counts (owner, skill, state, count)
    SELECT owner, skill, state, 1 FROM tasks WHERE serial = :serial
    ON CONFLICT (owner, skill, state) DO UPDATE SET count = finished_task_counts.count + 1`,
});

export const insertEvent = defineWrite(
  'insert_event',
  { task: 'integer', number: 'integer', type: 'text', body: 'json' },
  { sql: 'INSERT INTO task_events (task, number, type, body) VALUES (:task, :number, :type, :body)' },
);

export const saveCheckpoint = defineWrite(
  'save_checkpoint',
  { serial: 'integer', checkpoint: 'json' },
  { sql: 'UPDATE tasks SET checkpoint = :checkpoint WHERE serial = :serial' },
);

/** The concatenation keeps the planner off the indexes that hold all of the owner's tasks. */
export const ACTIVE_FOR_OWNER = `state IN ('submitted', 'working') AND owner || '' = :owner`;

/** A caller's limit on tasks at once, over all nodes. */
export const checkConcurrency = defineWrite(
  'check_concurrency',
  { owner: 'text', limit: 'integer' },
  { onlyIf: `(SELECT COUNT(*) FROM tasks WHERE ${ACTIVE_FOR_OWNER}) < :limit` },
);

/** For a task that is left for any node to claim. */
export const joinBacklog = defineWrite(
  'join_backlog',
  { limit: 'integer' },
  { onlyIf: `(SELECT COUNT(*) FROM tasks WHERE state = 'submitted') < :limit` },
  ...announce('backlog'),
);

/** A child's charges count towards its ancestors' budgets, so it is kept while they can still spend. */
const PURGED = `serial BETWEEN :first AND :last AND finished_at <= :cutoff AND serial NOT IN (
  SELECT link.task FROM child_tasks link JOIN tasks root ON root.serial = link.root
  WHERE link.task BETWEEN :first AND :last AND root.finished_at IS NULL)`;

export const purgeTasks = defineWrite(
  'purge_tasks',
  { first: 'integer', last: 'integer', cutoff: 'integer' },
  {
    sql: `INSERT INTO finished_task_counts (owner, skill, state, count)
      SELECT owner, skill, state, -COUNT(*) FROM tasks WHERE ${PURGED} GROUP BY owner, skill, state
      ON CONFLICT (owner, skill, state) DO UPDATE SET count = finished_task_counts.count + excluded.count`,
  },
  { sql: `DELETE FROM tasks WHERE ${PURGED}` },
);
