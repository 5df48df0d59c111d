import { hash, randomBytes, randomUUID } from 'node:crypto';
import type { Database } from './database.js';
import { SettingEntity } from './setting.entity.js';
import { defineWrite } from './write.js';

const KEY_NAME = 'taskIdKey';
/** Bitwise operators take no more than 32 bits, so the 48 are handled as two halves. */
const HALF = 2 ** 24;
const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;

const offerKey = defineWrite(
  'offer_task_id_key',
  { value: 'json' },
  { sql: `INSERT INTO settings (name, value) VALUES ('${KEY_NAME}', :value) ON CONFLICT (name) DO NOTHING` },
);

/** A task's id and the key of its rows. */
export interface TaskKey {
  readonly id: string;
  readonly serial: number;
}

/**
 * A task's id is a version 4 UUID whose first 48 bits are its serial, masked by a keyed hash of the random rest. So
 * ids need no index, which would dirty a page of its own for each task, and still say nothing to whoever holds one.
 */
export class TaskIds {
  private constructor(private readonly key: string) {}

  /** The key is kept with the tasks, so that they can be found whatever becomes of the server's secret. */
  static async open(database: Database): Promise<TaskIds> {
    await database.commit([offerKey({ value: JSON.stringify(randomBytes(16).toString('base64url')) })]);
    const { value } = await database.reader.manager.findOneByOrFail(SettingEntity, { name: KEY_NAME });
    return new TaskIds(value as string);
  }

  idFor(serial: number): string {
    const rest = randomUUID().slice(13);
    const masked = this.mask(Math.floor(serial / HALF), serial % HALF, rest)
      .map(sixDigits)
      .join('');
    return `${masked.slice(0, 8)}-${masked.slice(8)}${rest}`;
  }

  /** Any UUID gives some serial, so look a task up by both. Other text gives a key that no task has. */
  keyOf(id: string): TaskKey {
    if (!UUID.test(id)) return { id: '', serial: 0 };
    const [high, low] = this.mask(...halvesOf(id.replace('-', '')), id.slice(13));
    return { id, serial: high * HALF + low };
  }

  /** Undoes itself. */
  private mask(high: number, low: number, rest: string): [number, number] {
    const mask = halvesOf(hash('sha256', this.key + rest));
    return [high ^ mask[0], low ^ mask[1]];
  }
}

function halvesOf(hex: string): [number, number] {
  return [parseInt(hex.slice(0, 6), 16), parseInt(hex.slice(6, 12), 16)];
}

function sixDigits(half: number): string {
  return half.toString(16).padStart(6, '0');
}
