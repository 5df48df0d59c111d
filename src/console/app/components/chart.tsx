import { useLayoutEffect, useRef } from 'preact/hooks';
import UPlot from 'uplot';
import { moment } from '../format.js';
import type { Tone } from './states.js';

const HEIGHT = 150;
const DAY_SECONDS = 86_400;
/** The seconds that may lie between ticks. uPlot's own jump from one minute to five, which can leave a single tick. */
const CLOCK_TICKS = [5, 15, 30, 60, 120, 180, 300, 600, 900];

interface ChartProps {
  /** What the picture says, for those who cannot see it. */
  summary: string;
  /** Evenly spaced, in ISO 8601. */
  times: string[];
  stepMs: number;
  /** Later ones are drawn over earlier ones. */
  series: { name: string; tone: Tone; values: (number | null)[] }[];
  format: (value: number) => string;
  bars?: boolean;
  whole?: boolean;
}

export function Chart(props: ChartProps) {
  const box = useRef<HTMLDivElement>(null);
  const plot = useRef<UPlot>(null);

  useLayoutEffect(() => {
    const element = box.current;
    if (!element) return undefined;
    const made = (plot.current = new UPlot(optionsFor(props, element), dataOf(props), element));
    const resizes = new ResizeObserver(() => made.setSize({ width: element.clientWidth, height: HEIGHT }));
    const theme = matchMedia('(prefers-color-scheme: dark)');
    const repaint = () => made.redraw();
    resizes.observe(element);
    theme.addEventListener('change', repaint);
    return () => {
      resizes.disconnect();
      theme.removeEventListener('change', repaint);
      made.destroy();
    };
  }, []);
  useLayoutEffect(() => plot.current?.setData(dataOf(props)), [props.times, props.series]);

  return <div class="chart" ref={box} role="img" aria-label={props.summary} />;
}

function dataOf({ times, series }: ChartProps): UPlot.AlignedData {
  return [times.map((at) => Date.parse(at) / 1000), ...series.map(({ values }) => values)];
}

function optionsFor({ series, format, bars, whole, stepMs }: ChartProps, element: HTMLElement): UPlot.Options {
  const colour =
    (name: string, alpha = '') =>
    () =>
      getComputedStyle(element).getPropertyValue(`--${name}`) + alpha;
  const step = stepMs / 1000;
  const daily = step >= DAY_SECONDS;
  const days = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric', timeZone: 'UTC' });
  const when = (seconds: number) => (daily ? days.format(seconds * 1000) : moment(seconds * 1000));
  const axis = {
    stroke: colour('muted'),
    font: `11px ${getComputedStyle(element).fontFamily}`,
    ticks: { show: false },
  };
  // Under no pointer, the legend gives the latest values.
  const shown =
    (show: (value: number) => string): UPlot.Series.Value =>
    (plot, _value, line, index) => {
      const value = plot.data[line]?.[index ?? plot.data[0].length - 1];
      return value === null || value === undefined ? '–' : show(value);
    };
  return {
    width: element.clientWidth,
    height: HEIGHT,
    padding: [8, 16, 0, 0],
    cursor: { y: false, drag: { x: false }, points: { show: !bars && undefined } },
    tzDate: (seconds) => (daily ? UPlot.tzDate(new Date(seconds * 1000), 'UTC') : new Date(seconds * 1000)),
    scales: {
      x: { range: (_plot, least, most) => [Math.min(least, most - 12 * step) - step / 2, most + step / 2] },
      y: { range: (_plot, _least, most) => [0, (most || 1) * 1.1] },
    },
    axes: [
      {
        ...axis,
        size: 26,
        space: 64,
        ...(!daily && { incrs: CLOCK_TICKS }),
        grid: { show: false },
        values: (_plot, ticks) => ticks.map(when),
      },
      {
        ...axis,
        size: (_plot, labels: string[] | null) => 14 + 6.5 * Math.max(2, ...(labels ?? []).map(({ length }) => length)),
        space: 32,
        grid: { stroke: colour('line'), width: 1 },
        values: (_plot, ticks) => ticks.map((tick) => (whole && !Number.isInteger(tick) ? '' : format(tick))),
      },
    ],
    series: [
      { label: daily ? 'Day' : 'At', value: shown(when) },
      ...series.map(({ name, tone }) => ({
        label: name,
        value: shown(format),
        stroke: colour(`${tone}-mark`),
        fill: colour(`${tone}-mark`, bars ? '' : '1f'),
        width: bars ? 0 : 1.5,
        paths: bars ? UPlot.paths.bars?.({ size: [0.7, 28], radius: 0.15 }) : undefined,
        points: bars ? { show: false } : { size: 4, space: 12, fill: colour(`${tone}-mark`) },
      })),
    ],
  };
}
