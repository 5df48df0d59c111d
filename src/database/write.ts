import { messageOf, type RequestError, Unavailable } from '../common/errors.js';

/** `json` takes JSON text and stores it untouched, which keeps NUL and lone surrogates. */
interface ParameterTypes {
  integer: number | bigint;
  text: string;
  json: string;
}

export type ParameterType = keyof ParameterTypes;

/**
 * One of `sql`, `onlyIf` and `signal`, in SQL with `:name` parameters. Every write also has `:node`, the id of the node
 * that commits it, and `:now`, the database's time in milliseconds.
 */
export interface WriteStep {
  sql?: string;
  /** A conditional write: if it changes no row, its whole operation is undone with a `WriteConflict`. */
  mustChange?: boolean;
  /** A condition, without which the operation is undone in the same way. */
  onlyIf?: string;
  /** A word of under 40 characters that the other nodes hear once the write is committed. */
  signal?: string;
}

export interface WriteDefinition {
  name: string;
  /** All the parameters but the body. */
  parameters: [name: string, type: ParameterType][];
  /** The last `json` parameter, if there is one. It may be large, so it travels apart. */
  body: string | undefined;
  steps: WriteStep[];
}

export interface Write {
  definition: WriteDefinition;
  /** In the order of the definition's parameters. A bigint is given as its digits. */
  values: readonly (string | number | null)[];
  body: string | null;
  /** Roughly, in bytes, and no less than the body's. */
  size: number;
}

type Values<P extends Record<string, ParameterType>> = { [Name in keyof P]: ParameterTypes[P[Name]] | null };

/** Declares a kind of write once, so that a whole batch of writes can reach the database as one statement. */
export function defineWrite<P extends Record<string, ParameterType>>(
  name: string,
  types: P,
  ...steps: WriteStep[]
): (values: Values<P>) => Write {
  const bodyName = Object.keys(types).findLast((key) => types[key] === 'json');
  const parameters = Object.entries(types).filter(([key]) => key !== bodyName);
  const definition = { name, parameters, body: bodyName, steps };
  const names = parameters.map(([key]) => key);
  return (named: Record<string, string | number | bigint | null>) => {
    // Not `map`, whose arrays JSON.stringify takes its slow way through.
    const values = [];
    for (const key of names) {
      const value = named[key] ?? null;
      values.push(typeof value === 'bigint' ? String(value) : value);
    }
    const body = bodyName === undefined ? null : ((named[bodyName] ?? null) as string | null);
    return { definition, values, body, size: names.length * 16 + (body === null ? 0 : Buffer.byteLength(body)) };
  };
}

/** A definition's steps, with each `:name` replaced. `value` gives what reads one from its place among the values. */
export function boundSteps(
  definition: WriteDefinition,
  { body, ...given }: Record<'body' | 'node' | 'now', string>,
  value: (place: number, type: ParameterType) => string,
): WriteStep[] {
  const bindings = new Map(Object.entries(given));
  definition.parameters.forEach(([name, type], place) => bindings.set(name, value(place, type)));
  if (definition.body) bindings.set(definition.body, body);
  const bind = (text: string | undefined) =>
    text?.replace(/:(\w+)/g, (written, name: string) => bindings.get(name) ?? written);
  return definition.steps.map(({ sql, onlyIf, signal, mustChange }) => ({
    sql: bind(sql),
    onlyIf: bind(onlyIf),
    signal: bind(signal),
    mustChange,
  }));
}

/** What a batch raises for a conflict, followed by the operation's place. */
export const CONFLICT_IN = 'conflict in operation ';

const RAISED_CONFLICT = new RegExp(`^(?:SQLITE_CONSTRAINT: )?${CONFLICT_IN}(\\d+)`);

/** A conditional write found that another had come first. */
export class WriteConflict extends Error {
  constructor(/** The operation's place in the batch. */ readonly operation: number) {
    super('Another write came first');
  }

  static raisedBy(error: unknown): WriteConflict | undefined {
    const place = RAISED_CONFLICT.exec(messageOf(error))?.[1];
    return place === undefined ? undefined : new WriteConflict(Number(place));
  }
}

/** For a write that another node may have made already. */
export function ignoreConflict(error: unknown): void {
  if (!(error instanceof WriteConflict)) throw error;
}

/** The database cannot take any write just now. Nothing of the operation was stored, and it may be tried again. */
export class StorageUnavailable extends Unavailable {
  constructor(cause: string) {
    super(`The database cannot be written: ${cause}`);
  }
}

export interface BatchWriter {
  /** Set while every write is sure to fail, so that none waits behind a batch whose fate is not yet known. */
  readonly outage?: RequestError;
  /** Commits all the operations, in order, or none. It may instead leave out some that conflict, and give their places. */
  commit(operations: readonly (readonly Write[])[]): Promise<readonly number[]>;
}
