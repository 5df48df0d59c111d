import { availableParallelism, cpus } from 'node:os';
import type { Sample } from './load.js';
import type { Options } from './options.js';
import type { Result, Row } from './run-scenario.js';
import type { Target } from './scenarios.js';
import { median } from './statistics.js';

const HEADINGS: Record<keyof Sample, string> = {
  tasksPerSecond: 'tasks/s',
  cpuPerTask: 'CPU µs per task',
  cpuPerChunk: 'CPU µs per chunk',
  p50Ms: 'p50 ms',
  p99Ms: 'p99 ms',
  completedPercent: '% completed',
  chunkP50Ms: 'chunk p50 ms',
  chunkP99Ms: 'chunk p99 ms',
  databaseTimePerTask: 'database µs per task',
  walPerTask: 'WAL bytes per task',
  storedPerTask: 'stored bytes per task',
};

export function describeRun({ rounds, seconds, profile }: Options): string {
  return [
    `Node ${process.version} on ${process.platform}, ${availableParallelism()} cores of ${cpus()[0]?.model}.`,
    `Rounds: ${rounds} of ${seconds} s, after a warm-up. A cell is the median (lowest–highest).`,
    ...(profile ? [`Signalbox is slowed by the profiler, which writes to ${profile}.`] : []),
  ].join('\n');
}

export function describeResult({ scenario, rows }: Result): string {
  const metrics: (keyof Sample)[] = ['tasksPerSecond', scenario.cpu, 'p50Ms', 'p99Ms', ...(scenario.alsoShows ?? [])];
  return section(
    scenario.title,
    ['Server', ...metrics.map((metric) => HEADINGS[metric])],
    rows.map((row) => [row.label, ...metrics.map((metric) => withSpread(valuesOf(row, metric)))]),
  );
}

export function describeTargets(results: Result[]): string {
  return section(
    'Targets',
    ['Work', 'Figure', 'Target', 'Measured', 'Verdict'],
    results.flatMap(({ scenario, rows }) =>
      scenario.targets.map((target) => [
        scenario.title,
        `${HEADINGS[target.metric]}, ${target.of}${target.to ? ` to ${target.to}` : ''}`,
        'atLeast' in target ? `at least ${format(target.atLeast)}` : `at most ${format(target.atMost)}`,
        ...judge(target, rows),
      ]),
    ),
  );
}

/** A ratio is taken within each round, where both sides met the machine in much the same state. */
function judge(target: Target, rows: Row[]): [measured: string, verdict: string] {
  const [of, to] = [target.of, target.to].map((label) => rows.find((row) => row.label === label));
  if (!of || (target.to && !to)) return ['', 'not run'];
  const divisors = to && valuesOf(to, target.metric);
  const ratios = valuesOf(of, target.metric).map((value, round) => value / (divisors?.[round] ?? 1));
  const met = 'atLeast' in target ? median(ratios) >= target.atLeast : median(ratios) <= target.atMost;
  return [withSpread(ratios), met ? 'met' : 'missed'];
}

function valuesOf(row: Row, metric: keyof Sample): number[] {
  return row.samples.map((sample) => sample[metric]);
}

function withSpread(values: number[]): string {
  if (values.some(Number.isNaN)) return '';
  return `${format(median(values))} (${format(Math.min(...values))}–${format(Math.max(...values))})`;
}

function format(value: number): string {
  return value.toLocaleString('en-US', { maximumSignificantDigits: value > 99 && value < 100 ? 5 : 3 });
}

function section(title: string, headings: string[], rows: string[][]): string {
  const widths = headings.map((heading, column) => Math.max(heading.length, ...rows.map((row) => row[column]!.length)));
  const lines = [headings, widths.map((width) => '-'.repeat(width)), ...rows].map(
    (cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column]!)).join(' | ')} |`,
  );
  return ['', `### ${title}`, '', ...lines].join('\n');
}
