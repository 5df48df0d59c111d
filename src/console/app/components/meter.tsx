import type { ComponentChildren } from 'preact';
import { percent } from '../format.js';
import type { Tone } from './states.js';

const NEAR_LIMIT = 0.8;

/** A decoration: the figure that it draws must stand beside it. */
export function Bar({ share, from = 0, tone = 'busy' }: { share: number; from?: number; tone?: Tone }) {
  const style = { marginLeft: `${from * 100}%`, width: `${Math.min(1 - from, share) * 100}%` };
  return (
    <div class={`bar ${tone}`} aria-hidden="true">
      {share > 0 && <i style={style} />}
    </div>
  );
}

export function shareOf(used: number, limit: number): number {
  return limit > 0 ? used / limit : 1;
}

/** How much of an allowance is used. */
export function Gauge({
  share,
  label,
  children,
}: {
  share: number;
  label: ComponentChildren;
  children?: ComponentChildren;
}) {
  const tone = share >= 0.95 ? 'bad' : share >= NEAR_LIMIT ? 'warn' : 'busy';
  return (
    <div class="gauge">
      <div class="spread">
        <span>{label}</span>
        <strong class={share >= NEAR_LIMIT ? `toned ${tone}` : ''}>{percent(share)}</strong>
      </div>
      <Bar share={share} tone={tone} />
      {children && <small>{children}</small>}
    </div>
  );
}
