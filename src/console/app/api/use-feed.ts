import { createParser } from 'eventsource-parser';
import { useEffect, useRef, useState } from 'preact/hooks';
import { ApiError } from './client.js';
import { useSession } from './session.js';
import { useVisible } from './use-visible.js';

const FIRST_RETRY = 500;
const LONGEST_RETRY = 10_000;

export interface Feed {
  state: 'connecting' | 'live' | 'reconnecting' | 'paused' | 'missing';
  reconnectedAt?: number;
}

interface Listener {
  /** The feed replays nothing, so this is when to read what it missed. Events wait until it is done. */
  opened: (signal: AbortSignal) => Promise<void> | void;
  heard: (event: string | undefined, data: string) => void;
}

/** Follows Server-Sent Events at `path`, and connects again whenever they stop. */
export function useFeed(path: string | undefined, listener: Listener): Feed {
  const { api } = useSession();
  const visible = useVisible();
  const [feed, setFeed] = useState<Feed>({ state: 'connecting' });
  const latest = useRef(listener);
  latest.current = listener;

  useEffect(() => {
    if (path === undefined || !visible) return undefined;
    const stopped = new AbortController();
    let timer: number | undefined;
    let drops = 0;
    const follow = async (signal: AbortSignal) => {
      const { body } = await api.fetch(path, { signal });
      await latest.current.opened(signal);
      setFeed({ state: 'live', reconnectedAt: drops > 0 ? Date.now() : undefined });
      drops = 0;
      const parser = createParser({ onEvent: ({ event, data }) => latest.current.heard(event, data) });
      await body
        ?.pipeThrough(new TextDecoderStream())
        .pipeTo(new WritableStream({ write: (text) => parser.feed(text) }));
    };
    const connect = async () => {
      const ended = new AbortController();
      const failure = await follow(AbortSignal.any([stopped.signal, ended.signal])).catch((error: unknown) => error);
      ended.abort();
      if (stopped.signal.aborted) return;
      if (failure instanceof ApiError && failure.status === 404) return setFeed({ state: 'missing' });
      setFeed({ state: 'reconnecting' });
      timer = setTimeout(() => void connect(), Math.min(LONGEST_RETRY, FIRST_RETRY * 2 ** drops++));
    };
    setFeed({ state: 'connecting' });
    void connect();
    return () => {
      stopped.abort();
      clearTimeout(timer);
    };
  }, [api, path, visible]);

  return path === undefined ? { state: 'paused' } : feed;
}
