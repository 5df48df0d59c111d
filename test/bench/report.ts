import { availableParallelism, cpus } from 'node:os';
import type { Options } from './options.js';
import type { Result, Row } from './run-scenario.js';
import { HEADINGS, type Metric } from './sample.js';
import type { Target } from './scenarios/scenario.js';
import { median } from './statistics.js';

export function describeRun({ rounds, seconds, profile }: Options): string {
  return [
    `Node ${process.version} on ${process.platform}, ${availableParallelism()} cores of ${cpus()[0]?.model}.`,
    `Rounds: ${rounds} of ${seconds} s, after a warm-up. A cell is the median (lowest–highest).`,
    ...(profile ? [`Signalbox is slowed by the profiler, which writes to ${profile}.`] : []),
  ].join('\n');
}

export function describeResult({ scenario: { title, columns, targets }, rows }: Result): string {
  const figures = table(
    ['Server', ...columns.map((metric) => HEADINGS[metric])],
    rows.map((row) => [row.label, ...columns.map((metric) => withSpread(valuesOf(row, metric)))]),
  );
  const verdicts = targets.flatMap((target) => judge(target, rows));
  const judged = verdicts.length > 0 ? ['', table(['Figure', 'Target', 'Measured', 'Verdict'], verdicts)] : [];
  return ['', `### ${title}`, '', figures, ...judged].join('\n');
}

/** Two rows are compared within each round, where both met the machine in much the same state. */
function judge(target: Target, rows: Row[]): string[][] {
  const { metric, of, to, beyond } = target;
  const other = to ?? beyond;
  const [own, others] = [of, other].map((label) => rows.find((row) => row.label === label));
  if (!own || (other && !others)) return [];
  const values = valuesOf(own, metric).map((value, round) => {
    if (!others) return value;
    return to ? value / valuesOf(others, metric)[round]! : value - valuesOf(others, metric)[round]!;
  });
  const [bound, met] =
    'atLeast' in target
      ? [`at least ${format(target.atLeast)}`, median(values) >= target.atLeast]
      : [`at most ${format(target.atMost)}`, median(values) <= target.atMost];
  const figure = `${HEADINGS[metric]}, ${of}${other ? ` ${to ? 'to' : 'beyond'} ${other}` : ''}`;
  return [[figure, bound, withSpread(values), met ? 'met' : 'missed']];
}

function valuesOf(row: Row, metric: Metric): number[] {
  return row.samples.map((sample) => sample[metric] ?? NaN);
}

function withSpread(values: number[]): string {
  if (values.some(Number.isNaN)) return '';
  if (values.length === 1) return format(values[0]!);
  return `${format(median(values))} (${format(Math.min(...values))}–${format(Math.max(...values))})`;
}

function format(value: number): string {
  return value.toLocaleString('en-US', { maximumSignificantDigits: value > 99 && value < 100 ? 5 : 3 });
}

function table(headings: string[], rows: string[][]): string {
  const widths = headings.map((heading, column) => Math.max(heading.length, ...rows.map((row) => row[column]!.length)));
  const lines = [headings, widths.map((width) => '-'.repeat(width)), ...rows].map(
    (cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column]!)).join(' | ')} |`,
  );
  return lines.join('\n');
}
