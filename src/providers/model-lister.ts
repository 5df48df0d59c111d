import { MINUTE } from '../common/time-units.js';
import type { Log } from '../telemetry/log.js';
import type { ListedModel, ProviderFailure } from './adapter.js';
import type { Provider } from './provider.js';

const REFRESH_EVERY = 5 * MINUTE;
const FIRST_RETRY = 1000;
const LONGEST_RETRY = MINUTE;

/** Keeps one provider's list of models fresh, from when it is first needed. A failure leaves the last list in place. */
export class ModelLister {
  private failure: string | undefined;
  private retryIn = FIRST_RETRY;
  private timer: NodeJS.Timeout | undefined;
  private stopped = false;

  constructor(
    private readonly provider: Provider,
    private readonly log: Log,
    private readonly onListed: () => void,
  ) {}

  /** Why the provider has no model for `auto`, if it has none. */
  get problem(): string | undefined {
    const { id, autoTargets, listed } = this.provider;
    if (autoTargets.length > 0) return undefined;
    if (listed) return `${id}: it lists no current chat model; name one, or set its models in the file`;
    return `${id}: listing its models failed (${this.failure ?? 'no answer yet'})`;
  }

  /** Lists now, and goes on doing so in the background. */
  async run(): Promise<void> {
    const result = await this.ask();
    if (this.stopped) return;
    let pause = REFRESH_EVERY;
    if (Array.isArray(result)) {
      this.failure = undefined;
      this.retryIn = FIRST_RETRY;
      this.provider.adopt(result);
      this.onListed();
    } else {
      const cause = result.message;
      if (cause !== this.failure)
        this.log.warn('Cannot list the models of a provider', { provider: this.provider.id, cause });
      this.failure = cause;
      pause = Math.max(this.retryIn, Math.min(result.retryAfterMs ?? 0, REFRESH_EVERY));
      this.retryIn = Math.min(this.retryIn * 2, LONGEST_RETRY);
    }
    this.timer = setTimeout(() => void this.run(), pause).unref();
  }

  stop(): void {
    this.stopped = true;
    clearTimeout(this.timer);
  }

  /** One refused key must not hide the models from the others. */
  private async ask(keyIndex = 0): Promise<ListedModel[] | ProviderFailure> {
    const { client, keys } = this.provider;
    const result = await client.listModels(keys[keyIndex]?.secret);
    const keyFault = !Array.isArray(result) && (result.kind === 'bad_key' || result.kind === 'out_of_credit');
    return keyFault && keyIndex + 1 < keys.length ? this.ask(keyIndex + 1) : result;
  }
}
