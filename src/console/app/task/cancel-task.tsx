import { useSession } from '../api/session.js';
import { Ask } from '../components/dialog.js';
import { taskPath } from './use-task-log.js';

export function CancelTask({ id }: { id: string }) {
  const { api } = useSession();
  return (
    <Ask
      label="Cancel task"
      title="Cancel this task?"
      submit="Cancel task"
      danger
      onSubmit={() => api.send('POST', `${taskPath(id)}/cancel`)}
    >
      <p>
        It stops at once and cannot be resumed. Its output so far is kept, and tokens already used are still billed.
      </p>
    </Ask>
  );
}
