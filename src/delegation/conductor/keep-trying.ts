import { setTimeout as sleep } from 'node:timers/promises';

const LONGEST_WAIT = 30_000;

/** Resolves early when the signal aborts. */
export function pause(time: number, signal: AbortSignal): Promise<void> {
  return sleep(time, undefined, { signal, ref: false }).catch(() => undefined);
}

/** Runs `work` again and again until the signal aborts. The wait doubles each time, until the work reports success. */
export async function keepTrying(
  firstWait: number,
  signal: AbortSignal,
  work: (succeeded: () => void) => Promise<void>,
  onError: (error: unknown) => void,
): Promise<void> {
  for (let wait = firstWait; !signal.aborted; wait = Math.max(firstWait, Math.min(2 * wait, LONGEST_WAIT))) {
    await work(() => (wait = firstWait)).catch((error: unknown) => void (signal.aborted || onError(error)));
    await pause(wait, signal);
  }
}
