import { type Params, withQuery } from '../api/client.js';
import { useSession } from '../api/session.js';
import type { Usage, UsageLine } from '../api/types.js';
import { SELDOM, useQuery } from '../api/use-query.js';
import { Filter } from '../components/field.js';
import { useAction } from '../components/form.js';
import { Card, Facts, Page } from '../components/layout.js';
import { Bar } from '../components/meter.js';
import { Empty, Loaded, Notice } from '../components/states.js';
import { Pager } from '../components/table.js';
import { count, counted, daysAgo, usd } from '../format.js';
import { link, type Route, type ViewProps } from '../route.js';
import { DailySpend, usageByDay } from './daily-spend.js';

export function SpendView({ route }: ViewProps) {
  const { api } = useSession();
  const { from = daysAgo(29), to = daysAgo(0), key, provider, model } = route.params;
  const filter = { from, to, key, provider, model };
  const daily = useQuery<Usage>(usageByDay(filter), SELDOM);
  const { busy, error, run } = useAction();
  const exportCsv = async () => {
    const response = await api.fetch(withQuery('api/admin/usage', { ...filter, format: 'csv' }));
    const href = URL.createObjectURL(await response.blob());
    Object.assign(document.createElement('a'), { href, download: `usage-${from}-to-${to}.csv` }).click();
    URL.revokeObjectURL(href);
  };
  return (
    <Page
      title="Spend"
      note="From the ledger of every node, by UTC day."
      actions={
        <button type="button" aria-disabled={busy} onClick={() => run(exportCsv)}>
          Export CSV
        </button>
      }
    >
      {error && <Notice>{error}</Notice>}
      <div class="filters">
        <Filter route={route} label="From" name="from" type="date" initial={from} />
        <Filter route={route} label="To" name="to" type="date" initial={to} />
        <Filter route={route} label="Caller" name="key" placeholder="Any" />
        <Filter route={route} label="Provider" name="provider" placeholder="Any" />
        <Filter route={route} label="Model" name="model" placeholder="Any" />
      </div>
      <div class="card large">
        <Loaded query={daily}>
          {(usage) => (
            <>
              <Facts
                facts={{
                  Total: usd(usage.sum.cost),
                  Calls: count(usage.sum.requests),
                  'Input tokens': count(usage.sum.inputTokens),
                  'Output tokens': count(usage.sum.outputTokens),
                }}
              />
              {usage.sum.unpricedRequests > 0 && (
                <Notice tone="warn">
                  The costs leave out {counted(usage.sum.unpricedRequests, 'call')} at an unknown price.
                </Notice>
              )}
              <DailySpend usage={usage} from={from} to={to} />
            </>
          )}
        </Loaded>
      </div>
      <div class="columns two">
        <Breakdown title="By key" by="key" filter={filter} route={route} narrow={(line) => ({ key: line.key })} />
        <Breakdown
          title="By model"
          by="provider,model"
          filter={filter}
          route={route}
          narrow={(line) => ({ provider: line.provider, model: line.model })}
        />
      </div>
    </Page>
  );
}

interface BreakdownProps {
  title: string;
  by: string;
  filter: Params;
  route: Route;
  /** The filter that leaves only this line. */
  narrow: (line: UsageLine) => Params;
}

function Breakdown({ title, by, filter, route, narrow }: BreakdownProps) {
  const param = `offset-${by}`;
  const query = useQuery<Usage>(
    withQuery('api/admin/usage', { ...filter, by, limit: 10, offset: route.params[param] }),
    SELDOM,
  );
  return (
    <Card title={title}>
      <Loaded query={query}>
        {(page) => (
          <>
            {page.total === 0 && <Empty title="No calls" />}
            <div class="rows">
              {page.usage.map((line) => {
                const name = Object.values(narrow(line)).join('/');
                return (
                  <a key={name} class="gauge" href={link('spend', { ...filter, ...narrow(line) })}>
                    <div class="spread">
                      <span class="clip">{name}</span>
                      <strong>{usd(line.unpricedRequests === line.requests ? null : line.cost)}</strong>
                    </div>
                    <Bar share={line.cost / (page.sum.cost || 1)} />
                    <small>
                      {counted(line.requests, 'call')} · {count(line.inputTokens)} tokens in, {count(line.outputTokens)}{' '}
                      out
                    </small>
                  </a>
                );
              })}
            </div>
            <Pager page={page} param={param} />
          </>
        )}
      </Loaded>
    </Card>
  );
}
