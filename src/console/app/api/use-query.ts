import { useEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from './client.js';
import { useSession } from './session.js';
import { useVisible } from './use-visible.js';

export const OFTEN = 3000;
export const SELDOM = 15_000;

export interface Query<T> {
  /** The last good reply, which stays when a later read fails. */
  data?: T;
  error?: string;
  reload: () => void;
}

/** Reads `path`, and again `every` so many milliseconds. One read is under way at a time, however often it is asked. */
export function useQuery<T>(path: string | undefined, every?: number): Query<T> {
  const { api } = useSession();
  const visible = useVisible();
  const [state, setState] = useState<{ path?: string; data?: T; error?: string }>({});
  const reload = useRef<(() => void) | undefined>(undefined);

  useEffect(() => {
    if (path === undefined || !visible) return undefined;
    const stopped = new AbortController();
    let timer: number | undefined;
    let asked = 0;
    const read = async () => {
      if (asked++ > 0) return;
      clearTimeout(timer);
      const outcome = await api.get<T>(path, stopped.signal).then(
        (data) => ({ data, error: undefined }),
        (error: unknown) => ({ error: messageOf(error) }),
      );
      if (stopped.signal.aborted) return;
      setState((last) => ({ ...(last.path === path && last), path, ...outcome }));
      const wait = asked > 1 ? 0 : every;
      asked = 0;
      if (wait !== undefined) timer = setTimeout(() => void read(), wait);
    };
    reload.current = () => void read();
    void read();
    return () => {
      stopped.abort();
      clearTimeout(timer);
      reload.current = undefined;
    };
  }, [api, path, every, visible]);

  return { ...(state.path === path && state), reload: () => reload.current?.() };
}
