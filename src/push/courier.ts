import { Injectable } from '@nestjs/common';
import { excerpt, messageOf } from '../common/errors.js';
import { MINUTE } from '../common/time-units.js';
import { Config } from '../config/config.js';
import { Database } from '../database/database.js';
import { Keyring } from '../database/keyring.js';
import type { Write } from '../database/write.js';
import { Log } from '../telemetry/log.js';
import { Notifications } from './notifications.js';
import { Outbox, type Pending } from './outbox.js';
import { recordDelivery, recordFailure } from './push-writes.js';
import { unsealTarget } from './sealed-target.js';
import { WebhookClient } from './webhook-client.js';

/** When a config next needs a turn: at once, at its task's next event, never, or at a time. */
export type NextTurn = 'now' | 'on-event' | 'never' | number;

const FIRST_PAUSE = 1000;
const LONGEST_PAUSE = 10 * MINUTE;

/** Doubles with each failure. The jitter keeps those that failed together from coming back together. */
export function pauseAfter(failures: number, random = Math.random()): number {
  return Math.round((Math.min(FIRST_PAUSE * 2 ** (failures - 1), LONGEST_PAUSE) * (1 + random)) / 2);
}

/** Makes one attempt for one config, and stores how it went. It keeps nothing in memory. */
@Injectable()
export class Courier {
  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
    private readonly outbox: Outbox,
    private readonly notifications: Notifications,
    private readonly client: WebhookClient,
    private readonly config: Config,
    private readonly log: Log,
  ) {}

  async takeTurn(task: number, id: string, interrupted: AbortSignal): Promise<NextTurn> {
    const pending = await this.outbox.pending(task, id);
    if (!pending) return 'never';
    const { config: row, event } = pending;
    if (row.retryAt !== null && row.retryAt > Date.now()) return row.retryAt;
    if (!event) return 'on-event';
    const notification = await this.notifications.startingAt(event, pending);
    try {
      const target = unsealTarget(this.keyring, row.sealed);
      if (!target)
        throw new Error('The config was encrypted under another server secret; restore it, or set the config again');
      await this.client.post(target, notification, interrupted);
    } catch (error) {
      return interrupted.aborted ? 'now' : this.failed(row, error);
    }
    const { number: cursor, last } = notification;
    await this.record(recordDelivery({ key: row.key, from: row.cursor, cursor, state: last ? 'done' : 'live' }));
    return last ? 'never' : 'now';
  }

  private async failed(row: Pending['config'], cause: unknown): Promise<NextTurn> {
    const { key, cursor, receiver, attempts, failingSince } = row;
    const at = Date.now();
    const since = failingSince ?? at;
    const retryAt = at - since < this.config.push.retryFor ? at + pauseAfter(attempts + 1) : null;
    // A failure to connect to any of a name's addresses has a code but no message.
    const error = excerpt(messageOf(cause) || String((cause as NodeJS.ErrnoException).code), 300);
    const state = retryAt === null ? 'failed' : 'live';
    await this.record(recordFailure({ key, from: cursor, state, since, at, retryAt, error }));
    if (retryAt === null) this.log.warn('Gave up on a push notification', { delivery: key, receiver, error });
    return retryAt ?? 'never';
  }

  private record(write: Write): Promise<void> {
    return new Promise((resolve, reject) => this.database.commitEventually([write], reject, resolve));
  }
}
