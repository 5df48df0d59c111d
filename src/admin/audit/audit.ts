import { Injectable } from '@nestjs/common';
import type { Caller } from '../../auth/caller.js';
import { auditEntry } from '../../database/audit-entry.js';
import { AuditEntity } from '../../database/audit.entity.js';
import { Database } from '../../database/database.js';
import type { Write } from '../../database/write.js';
import type { PageQuery } from '../http/paging.js';

type AuditFilter = Partial<Pick<AuditEntity, 'actor' | 'action' | 'subject'>>;

/** Who changed what, and when. */
@Injectable()
export class Audit {
  constructor(private readonly database: Database) {}

  entry(caller: Caller, action: string, subject: string, details?: object): Write {
    return auditEntry(caller.id, action, subject, details);
  }

  /** For an action that has no write of its own to join. */
  record(...entry: Parameters<Audit['entry']>): Promise<void> {
    return this.database.commit([this.entry(...entry)]);
  }

  /** Newest first, and how many there are in all. */
  find(where: AuditFilter, { limit, offset }: PageQuery): Promise<[AuditEntity[], number]> {
    const order = { serial: 'DESC' } as const;
    return this.database.reader.manager.findAndCount(AuditEntity, { where, order, skip: offset, take: limit });
  }
}
