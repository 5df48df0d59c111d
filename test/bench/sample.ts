/** Every figure that a turn can give, with its heading. A chunk is one that the provider sent. */
export const HEADINGS = {
  perSecond: 'calls/s',
  cpuPerCall: 'CPU µs per call',
  cpuPerChunk: 'CPU µs per chunk',
  p50Ms: 'p50 ms',
  p99Ms: 'p99 ms',
  completedPercent: '% completed',
  chunkP50Ms: 'chunk p50 ms',
  chunkP99Ms: 'chunk p99 ms',
  databaseTimePerCall: 'database µs per call',
  walPerCall: 'WAL bytes per call',
  storedPerCall: 'stored bytes per call',
  kilobytesPerStream: 'kB per stream',
  peakMegabytes: 'peak MB',
  residentMegabytes: 'resident MB',
  storedMegabytes: 'stored MB',
  longestStallMs: 'longest stall ms',
};

export type Metric = keyof typeof HEADINGS;
export type Sample = Partial<Record<Metric, number>>;
