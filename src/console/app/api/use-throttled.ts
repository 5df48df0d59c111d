import { useEffect, useRef } from 'preact/hooks';

/** A function that has `work` done within `wait` milliseconds, once however often it is called meanwhile. */
export function useThrottled(work: () => void, wait: number): () => void {
  const timer = useRef<number | undefined>(undefined);
  useEffect(() => () => clearTimeout(timer.current), []);
  return () => {
    timer.current ??= setTimeout(() => {
      timer.current = undefined;
      work();
    }, wait);
  };
}
