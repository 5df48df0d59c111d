import type { Provider } from '../api/types.js';
import { counted, duration, words } from '../format.js';

const WORST_FIRST = ['down', 'recovering', 'healthy', 'untried', 'disabled'];

export function conditionOf({ disabled, health: { health } }: Provider): string {
  if (disabled) return 'disabled';
  return health === 'unknown' ? 'untried' : health;
}

export function worstFirst(providers: Provider[]): Provider[] {
  const rank = (provider: Provider) => WORST_FIRST.indexOf(conditionOf(provider));
  return providers.toSorted((a, b) => rank(a) - rank(b));
}

/** One line on what matters most about a provider just now. */
export function troubleOf({ health, targets }: Provider): string {
  const [pause] = [...health.cooldowns, ...health.lockouts];
  if (health.state === 'OPEN')
    return `Breaker open${health.retryAfterMs === null ? '' : `, retry in ${duration(health.retryAfterMs)}`}`;
  if (pause) return `${words(pause.reason)} for ${duration(pause.retryAfterMs)}`;
  if (health.failures > 0) return `${counted(health.failures, 'failure')} in a row`;
  return counted(targets.length, 'model');
}
