import { withQuery } from '../api/client.js';
import type { Key, Paged } from '../api/types.js';
import { OFTEN, useQuery } from '../api/use-query.js';
import { Page } from '../components/layout.js';
import { Badge, Empty, Loaded } from '../components/states.js';
import { PAGE_SIZE, Pager, Table } from '../components/table.js';
import { count } from '../format.js';
import { link, type ViewProps } from '../route.js';
import { BudgetGauge } from './budget.js';
import { IssueKey, KeyActions } from './key-actions.js';

function stateOf({ revokedAt, expiresAt }: Key): string {
  if (revokedAt) return 'revoked';
  return expiresAt && Date.parse(expiresAt) <= Date.now() ? 'expired' : 'active';
}

function rateOf({ rateLimit: { requestsPerMinute, concurrency } = {} }: Key): string {
  return (
    [requestsPerMinute && `${count(requestsPerMinute)} a minute`, concurrency && `${count(concurrency)} at once`]
      .filter(Boolean)
      .join(', ') || '–'
  );
}

export function KeysView({ route }: ViewProps) {
  const query = useQuery<Paged<'keys', Key>>(
    withQuery('api/admin/keys', { order: 'budget', limit: PAGE_SIZE, offset: route.params.offset }),
    OFTEN,
  );
  return (
    <Page
      title="Keys"
      note="Who may call, and how much each may spend. Nearest the limit first."
      actions={<IssueKey onIssued={query.reload} />}
    >
      <div class="card flush">
        <Loaded query={query}>
          {(page) =>
            page.total === 0 ? (
              <Empty title="No key yet">Issue one for each caller, to give it a budget and its own tasks.</Empty>
            ) : (
              <>
                <Table
                  label="Keys"
                  rows={page.keys}
                  keyOf={({ caller }) => caller}
                  columns={[
                    {
                      name: 'Key',
                      kind: 'wide',
                      cell: ({ id, caller, role }) => (
                        <>
                          <a href={link('spend', { key: caller })}>
                            <strong>{id}</strong>
                          </a>
                          <small>
                            {role} · {caller}
                          </small>
                        </>
                      ),
                    },
                    { name: 'State', cell: (key) => <Badge state={stateOf(key)} /> },
                    { name: 'Rate limit', cell: rateOf },
                    { name: 'Budget', kind: 'wide', cell: (key) => <BudgetGauge of={key} /> },
                    {
                      name: 'Actions',
                      kind: 'controls',
                      cell: (key) => <KeyActions of={key} onChange={query.reload} />,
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
