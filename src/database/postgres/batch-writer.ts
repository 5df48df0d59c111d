import type pg from 'pg';
import { RequestError } from '../../common/errors.js';
import { type BatchWriter, type Write, WriteConflict, type WriteDefinition } from '../write.js';
import { batchFunction, encodeBatch } from './batch-function.js';
import { isOutage } from './driver.js';
import type { Session } from './session.js';

const COMMIT = 'SELECT pg_temp.commit_batch($1, $2, $3, $4) AS conflicts';

export class PostgresBatchWriter implements BatchWriter {
  private readonly definitions = new Set<WriteDefinition>();
  /** The function belongs to a connection, and knows the definitions of its time. */
  private installed: { client: pg.Client; count: number } | undefined;

  constructor(private readonly session: Session) {}

  get outage(): RequestError | undefined {
    return this.session.outage;
  }

  async commit(operations: readonly (readonly Write[])[]): Promise<readonly number[]> {
    const { session } = this;
    for (const writes of operations) for (const { definition } of writes) this.definitions.add(definition);
    try {
      return await session.use(async (client) => {
        const values = [session.node, session.lease, session.nextBatch(), encodeBatch(operations)];
        await this.install(client);
        const { rows } = await client.query<{ conflicts: number[] }>({ name: 'commit', text: COMMIT, values });
        return rows[0]?.conflicts ?? [];
      });
    } catch (error) {
      return this.afterFailure(error);
    }
  }

  private async install(client: pg.Client): Promise<void> {
    if (this.installed?.client === client && this.installed.count === this.definitions.size) return;
    await client.query(batchFunction(this.definitions));
    this.installed = { client, count: this.definitions.size };
  }

  private async afterFailure(error: unknown): Promise<readonly number[]> {
    if (error instanceof RequestError || !isOutage(error)) throw WriteConflict.raisedBy(error) ?? error;
    const outcome = await this.session.recover();
    if (outcome instanceof RequestError) throw outcome;
    return outcome;
  }
}
