import { announce } from '../../database/peers.js';
import { defineWrite } from '../../database/write.js';

export const IS_OPEN = "IN ('submitted', 'working')";

const NEW_JOB = 'INSERT INTO conductor_jobs (id, state, details, event, known_since, heard_at, ours, cancel_after)';

/** Conflicts if the task has sent a job before. */
export const beginSubmission = defineWrite(
  'begin_submission',
  { task: 'integer', taskId: 'text' },
  { onlyIf: 'NOT EXISTS (SELECT 1 FROM conductor_jobs WHERE task_id = :taskId)' },
  {
    sql: 'INSERT INTO conductor_submissions (task, sent_at) VALUES (:task, :now) ON CONFLICT (task) DO NOTHING',
    mustChange: true,
  },
);

export const abandonSubmission = defineWrite(
  'abandon_submission',
  { task: 'integer' },
  { sql: 'UPDATE conductor_submissions SET sent_at = NULL WHERE task = :task' },
);

/** Gives a job its one task, whether or not an event has told of it yet. Conflicts if it has another. */
export const linkJob = defineWrite(
  'link_job',
  { id: 'text', task: 'integer', taskId: 'text', ours: 'integer' },
  { sql: `${NEW_JOB} VALUES (:id, 'submitted', '{}', -1, :now, :now, 0, 0) ON CONFLICT (id) DO NOTHING` },
  {
    sql: 'UPDATE conductor_jobs SET task = :task, task_id = :taskId, ours = :ours WHERE id = :id AND task_id IS NULL',
    mustChange: true,
  },
  { sql: 'DELETE FROM conductor_submissions WHERE task = :task' },
);

/** Nothing follows a job's end, and a node that has lost the lead cannot undo a later event. */
export const saveJob = defineWrite(
  'save_job',
  { id: 'text', state: 'text', event: 'integer', heardAt: 'integer', details: 'json' },
  {
    sql: `${NEW_JOB} VALUES (:id, :state, :details, :event, :now, :heardAt, 0, 0)
      ON CONFLICT (id) DO UPDATE
      SET state = excluded.state, details = excluded.details, event = excluded.event, heard_at = excluded.heard_at
      WHERE conductor_jobs.state ${IS_OPEN} AND conductor_jobs.event <= excluded.event`,
  },
);

export const announceJobs = defineWrite('announce_jobs', {}, ...announce('conductor'));

export const saveCursor = defineWrite(
  'save_hub_cursor',
  { name: 'text', cursor: 'json' },
  {
    sql: 'INSERT INTO settings (name, value) VALUES (:name, :cursor) ON CONFLICT (name) DO UPDATE SET value = :cursor',
  },
);

export const scheduleCancel = defineWrite(
  'schedule_job_cancel',
  { id: 'text', after: 'integer' },
  { sql: 'UPDATE conductor_jobs SET cancel_after = :after WHERE id = :id' },
);

export const purgeJobs = defineWrite(
  'purge_jobs',
  { cutoff: 'integer' },
  {
    sql: `DELETE FROM conductor_jobs
      WHERE state IN ('completed', 'failed', 'canceled') AND heard_at <= :cutoff AND task_id IS NOT NULL
      AND NOT EXISTS (SELECT 1 FROM tasks WHERE tasks.serial = conductor_jobs.task AND tasks.id = conductor_jobs.task_id)`,
  },
);
