/** Loaded with `--import` into every process of the benchmark, so that all are measured in the same way. */
import { type IntervalHistogram, monitorEventLoopDelay } from 'node:perf_hooks';
import { isMainThread } from 'node:worker_threads';

let delays: IntervalHistogram | undefined;

const readings = {
  /** User and system time of all threads since the start. */
  cpuMicroseconds() {
    const { user, system } = process.cpuUsage();
    return user + system;
  },
  residentBytes: () => process.memoryUsage.rss(),
  peakResidentBytes: () => process.resourceUsage().maxRSS * 1024,
  /** Since it was last read. The first reading starts the watch. */
  longestStallMs() {
    (delays ??= monitorEventLoopDelay({ resolution: 5 })).enable();
    const longest = delays.max / 1e6;
    delays.reset();
    return longest;
  },
};

export type Reading = keyof typeof readings;

if (isMainThread) {
  process.on('message', (reading: Reading) => process.send?.({ value: readings[reading]() }));
  // No server outlives a benchmark that was killed.
  process.on('disconnect', () => process.exit(1));
  process.channel?.unref();
}
