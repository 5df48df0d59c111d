import { useRef, useState } from 'preact/hooks';
import { withQuery } from '../api/client.js';
import { useSession } from '../api/session.js';
import type { Paged, TaskEvent } from '../api/types.js';
import { type Feed, useFeed } from '../api/use-feed.js';
import { useThrottled } from '../api/use-throttled.js';
import { TaskLog } from './task-log.js';

export function taskPath(id: string): string {
  return `api/a2a/tasks/${encodeURIComponent(id)}`;
}

/** Reads a task's events, and follows it until it ends. */
export function useTaskLog(id: string): { log: TaskLog | undefined; feed: Feed } {
  const { api } = useSession();
  const log = useRef<TaskLog | undefined>(undefined);
  const [, setVersion] = useState(0);
  const show = () => setVersion((version) => version + 1);
  const showSoon = useThrottled(show, 50);
  const feed = useFeed(log.current?.open === false ? undefined : withQuery('api/a2a/tasks/feed', { taskId: id }), {
    async opened(signal) {
      const stored = new TaskLog();
      for (let offset = 0, total = 1; offset < total; offset += 500) {
        const page = await api.get<Paged<'events', TaskEvent>>(
          `${taskPath(id)}/events?limit=500&offset=${offset}`,
          signal,
        );
        for (const event of page.events) stored.add(event);
        total = page.total;
      }
      log.current = stored;
      show();
    },
    heard(event, data) {
      if (event === 'log') log.current?.add(JSON.parse(data) as TaskEvent);
      showSoon();
    },
  });
  return { log: log.current, feed };
}
