import { withQuery } from '../api/client.js';
import type { AuditEntry, Paged } from '../api/types.js';
import { SELDOM, useQuery } from '../api/use-query.js';
import { Filter } from '../components/field.js';
import { Page } from '../components/layout.js';
import { Empty, Loaded } from '../components/states.js';
import { PAGE_SIZE, Pager, Table } from '../components/table.js';
import { moment, pairs } from '../format.js';
import type { ViewProps } from '../route.js';

export function AuditView({ route }: ViewProps) {
  const { actor, action, subject, offset } = route.params;
  const query = useQuery<Paged<'entries', AuditEntry>>(
    withQuery('api/admin/audit', { actor, action, subject, offset, limit: PAGE_SIZE }),
    SELDOM,
  );
  return (
    <Page title="Audit log" note="Who changed what, newest first.">
      <div class="filters">
        <Filter route={route} label="Actor" name="actor" placeholder="env:admin" />
        <Filter route={route} label="Action" name="action" placeholder="key.create" />
        <Filter route={route} label="Subject" name="subject" placeholder="Any" />
      </div>
      <div class="card flush">
        <Loaded query={query}>
          {(page) =>
            page.total === 0 ? (
              <Empty title="No entries">Changes to keys, providers, combos and settings are recorded here.</Empty>
            ) : (
              <>
                <Table
                  label="Audit log"
                  rows={page.entries}
                  keyOf={({ id }) => id}
                  columns={[
                    { name: 'When', cell: ({ at }) => <time dateTime={at}>{moment(at)}</time> },
                    { name: 'Actor', cell: (entry) => entry.actor },
                    { name: 'Action', cell: (entry) => <strong>{entry.action}</strong> },
                    { name: 'Subject', cell: (entry) => entry.subject },
                    {
                      name: 'Details',
                      kind: 'wide',
                      cell: (entry) => <span class="mono muted">{pairs(entry.details) || '–'}</span>,
                    },
                  ]}
                />
                <Pager page={page} />
              </>
            )
          }
        </Loaded>
      </div>
    </Page>
  );
}
