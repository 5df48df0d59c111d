import { defineWrite } from '../database/write.js';
import { MAX_CONFIGS_PER_TASK } from './push-config.js';

const NO_FAILURES = 'attempts = 0, failing_since = NULL, attempted_at = NULL, retry_at = NULL, last_error = NULL';

const config = {
  task: 'integer',
  id: 'text',
  key: 'text',
  version: 'text',
  receiver: 'text',
  sealed: 'text',
  at: 'integer',
  cursor: 'integer',
} as const;

/** A config that replaces another takes over what that one had yet to send. */
const UPSERT = `INSERT INTO push_configs (task, id, key, version, receiver, sealed, set_at, state, cursor, attempts)
  SELECT :task, :id, :key, :version, :receiver, :sealed, :at, 'live', :cursor, 0
  WHERE (SELECT COUNT(*) FROM push_configs WHERE task = :task AND id <> :id) < ${MAX_CONFIGS_PER_TASK}
  ON CONFLICT (task, id) DO UPDATE SET key = excluded.key, version = excluded.version, receiver = excluded.receiver,
    sealed = excluded.sealed, set_at = excluded.set_at, state = 'live', horizon = NULL, ${NO_FAILURES},
    cursor = CASE WHEN excluded.cursor < push_configs.cursor THEN excluded.cursor ELSE push_configs.cursor END`;

/** Followed by a task's serial: its configs have changed. */
export const CONFIGS_CHANGED = 'push-';

const changed = { signal: `'${CONFIGS_CHANGED}' || :task` };

export const setConfig = defineWrite('set_push_config', config, { sql: UPSERT, mustChange: true }, changed);

/** Never a conflict, which would take the task's own write down with it. */
export const setConfigWithSend = defineWrite('set_push_config_with_send', config, { sql: UPSERT }, changed);

export const deleteConfig = defineWrite(
  'delete_push_config',
  { task: 'integer', id: 'text' },
  { sql: 'DELETE FROM push_configs WHERE task = :task AND id = :id' },
  changed,
);

/** A node that was cut off records its attempt late, when the next sender may have gone on. */
const NOT_MOVED_ON = "key = :key AND cursor = :from AND state <> 'failed'";

export const recordDelivery = defineWrite(
  'record_push_delivery',
  { key: 'text', from: 'integer', cursor: 'integer', state: 'text' },
  {
    sql: `UPDATE push_configs SET cursor = :cursor, state = :state, ${NO_FAILURES},
        horizon = (SELECT revision FROM tasks WHERE serial = push_configs.task)
      WHERE ${NOT_MOVED_ON}`,
  },
);

export const recordFailure = defineWrite(
  'record_push_failure',
  { key: 'text', from: 'integer', state: 'text', since: 'integer', at: 'integer', retryAt: 'integer', error: 'text' },
  {
    sql: `UPDATE push_configs SET state = :state, attempts = attempts + 1, failing_since = :since,
        attempted_at = :at, retry_at = :retryAt, last_error = :error
      WHERE ${NOT_MOVED_ON}`,
  },
);

export const reviveDelivery = defineWrite(
  'revive_push_delivery',
  { key: 'text', task: 'integer' },
  { sql: `UPDATE push_configs SET state = 'live', ${NO_FAILURES} WHERE key = :key AND state = 'failed'` },
  changed,
);
