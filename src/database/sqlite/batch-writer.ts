import type { DataSource } from 'typeorm';
import { messageOf } from '../../common/errors.js';
import { LONE_NODE } from '../peers.js';
import {
  type BatchWriter,
  boundSteps,
  CONFLICT_IN,
  StorageUnavailable,
  type Write,
  WriteConflict,
  type WriteDefinition,
} from '../write.js';
import { BatchEncoder, PLACES } from './batch-encoder.js';
import { prepare, type PreparedStatement } from './driver.js';

/** A whole path is quicker to follow than the index that `->>` takes. */
const item = (row: string, place: number) => `json_extract(${row}, '$[${place}]')`;

const INSERT = `INSERT INTO batch SELECT ${item('value', PLACES.kind)}, value,
  CAST(substr(?2, ${item('value', PLACES.bodyStart)}, ${item('value', PLACES.bodyLength)}) AS text) FROM jsonb_each(?1)`;

/**
 * Commits a batch as one statement, because each call into SQLite is a trip through the thread pool.
 * The batch is inserted into a temporary view, on which each kind of write is an INSTEAD OF trigger.
 */
export class SqliteBatchWriter implements BatchWriter {
  private readonly kinds = new Map<WriteDefinition, number>();
  private readonly encoder = new BatchEncoder(this.kinds);

  private constructor(
    private readonly source: DataSource,
    private readonly statement: PreparedStatement,
  ) {}

  static async open(source: DataSource): Promise<SqliteBatchWriter> {
    await source.query('CREATE TEMP VIEW batch (kind, items, body) AS SELECT 0, 0, 0');
    // SQLite refuses to prepare an insert into a view that has no trigger yet.
    await source.query('CREATE TEMP TRIGGER writable INSTEAD OF INSERT ON batch WHEN 0 BEGIN SELECT 0; END');
    return new SqliteBatchWriter(source, await prepare(source, INSERT));
  }

  async commit(operations: readonly (readonly Write[])[]): Promise<readonly number[]> {
    try {
      for (const writes of operations) {
        for (const { definition } of writes) {
          if (!this.kinds.has(definition)) await this.install(definition);
        }
      }
      await this.statement.run(...this.encoder.encode(operations));
      return [];
    } catch (error) {
      throw WriteConflict.raisedBy(error) ?? classify(error);
    }
  }

  close(): Promise<void> {
    return this.statement.close();
  }

  private async install(definition: WriteDefinition): Promise<void> {
    await this.source.query(triggerFor(definition, this.kinds.size));
    this.kinds.set(definition, this.kinds.size);
  }
}

function triggerFor(definition: WriteDefinition, kind: number): string {
  const steps = boundSteps(
    definition,
    { body: 'NEW.body', node: String(LONE_NODE), now: "CAST(unixepoch('subsec') * 1000 AS integer)" },
    (place, type) => `CAST(${item('NEW.items', PLACES.firstValue + place)} AS ${type === 'integer' ? type : 'text'})`,
  );
  const conflictIf = (condition: string) =>
    `SELECT RAISE(ABORT, '${CONFLICT_IN}' || ${item('NEW.items', PLACES.operation)}) WHERE ${condition}`;
  // Nobody is there to hear a signal.
  const body = steps.flatMap(({ sql, mustChange, onlyIf }) => [
    ...(onlyIf ? [conflictIf(`NOT (${onlyIf})`)] : []),
    ...(sql ? [sql] : []),
    ...(mustChange ? [conflictIf('changes() = 0')] : []),
  ]);
  return `CREATE TEMP TRIGGER ${definition.name} INSTEAD OF INSERT ON batch WHEN NEW.kind = ${kind}
    BEGIN ${body.join('; ')}; END`;
}

function classify(error: unknown): unknown {
  const message = messageOf(error);
  const outage = /SQLITE_(?:BUSY|LOCKED|FULL|IOERR|READONLY|CANTOPEN|NOMEM|CORRUPT|PROTOCOL): (.*)/.exec(message);
  return outage ? new StorageUnavailable(outage[1] ?? message) : error;
}
