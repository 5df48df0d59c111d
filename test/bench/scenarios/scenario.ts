import type { Contender, Server } from '../contenders.js';
import type { Turn } from '../load.js';
import type { Metric } from '../sample.js';

/** Each contender runs each setup in a process of its own, and all those processes take turns at each work. */
export interface Scenario {
  /** What `--only` matches, and the start of a profile's file name. */
  id: string;
  title: string;
  columns: Metric[];
  /** Who runs unless `--contenders` says otherwise. */
  contenders: Contender[];
  /** The other servers gather a blocking send's answer from a stream, as Signalbox must to fail over. */
  streamFromProvider?: boolean;
  /** The length of a turn, as a share of `--seconds`. */
  turnShare?: number;
  setups?: Setup[];
  works?: Work[];
  /** Done once and in order, after the rounds of `works`, for what changes a server for good. */
  lastly?: Work[];
  targets: Target[];
}

export interface Setup {
  /** Needed only to tell several apart. */
  name?: string;
  /** Signalbox's configuration. Default: `oneProvider`. */
  config?: (providerUrl: string) => object;
  prepare?: (server: Server) => Promise<unknown>;
}

export interface Work {
  name?: string;
  turn: Turn;
  /** The SDK has no such thing, or would take minutes over it. */
  signalboxOnly?: boolean;
}

/**
 * A bound on `of`: alone, divided by `to`, or less `beyond`. Each is a row's label, which joins the contender and the
 * names of the setup and the work with slashes.
 */
export type Target = { metric: Metric; of: string; to?: string; beyond?: string } & (
  { atLeast: number } | { atMost: number }
);

export const THROUGHPUT: Metric[] = ['perSecond', 'cpuPerCall', 'p50Ms', 'p99Ms'];
export const STREAMING: Metric[] = ['perSecond', 'cpuPerChunk', 'p50Ms', 'p99Ms'];
export const BOTH_DATABASES: Contender[] = ['signalbox', 'signalbox-postgres'];
