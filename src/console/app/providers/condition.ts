import type { Provider } from '../api/types.js';
import { counted, duration, percent, words } from '../format.js';

const WORST_FIRST = ['down', 'recovering', 'unsteady', 'healthy', 'untried', 'disabled'];
/** A provider whose last call worked is still unsteady below this. */
const STEADY_SCORE = 0.9;

export function conditionOf({ disabled, health: { health, score } }: Provider): string {
  if (disabled) return 'disabled';
  if (health === 'healthy' && score < STEADY_SCORE) return 'unsteady';
  return health === 'unknown' ? 'untried' : health;
}

function failedShare({ health: { calls, failedCalls } }: Provider): number {
  return failedCalls / (calls || 1);
}

export function worstFirst(providers: Provider[]): Provider[] {
  const rank = (provider: Provider) => WORST_FIRST.indexOf(conditionOf(provider));
  return providers.toSorted((a, b) => rank(a) - rank(b) || failedShare(b) - failedShare(a));
}

/** One line on what matters most about a provider just now. */
export function troubleOf(provider: Provider): string {
  const { health, targets } = provider;
  const [pause] = [...health.cooldowns, ...health.lockouts];
  if (health.state === 'OPEN')
    return `Breaker open${health.retryAfterMs === null ? '' : `, retry in ${duration(health.retryAfterMs)}`}`;
  if (pause) return `${words(pause.reason)} for ${duration(pause.retryAfterMs)}`;
  if (health.failures > 0) return `${counted(health.failures, 'failure')} in a row`;
  if (health.failedCalls > 0) return `${percent(failedShare(provider))} of ${counted(health.calls, 'call')} failed`;
  if (health.calls > 0) return `${counted(health.calls, 'call')}, none failed`;
  return counted(targets.length, 'model');
}
