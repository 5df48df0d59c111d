import { withQuery } from '../api/client.js';
import type { Activity, Combo, Paged, Provider } from '../api/types.js';
import { OFTEN, useQuery } from '../api/use-query.js';
import { Card, Page } from '../components/layout.js';
import { Badge, Empty, Loaded } from '../components/states.js';
import { PAGE_SIZE, Pager, Table } from '../components/table.js';
import { count, words } from '../format.js';
import type { ViewProps } from '../route.js';
import { AddCombo, AddProvider } from './add.js';
import { worstFirst } from './condition.js';
import { Controls } from './controls.js';
import { ProviderCard } from './provider-card.js';

const SHOWN_TARGETS = 8;

interface ComboTest {
  targets: { target: string; obstacle: string | null }[];
}

export function ProvidersView({ route: { params } }: ViewProps) {
  // The largest page, as on the overview, so that both name the same worst provider.
  const providers = useQuery<Paged<'providers', Provider>>(
    withQuery('api/admin/providers', { limit: 500, offset: params.offset }),
    OFTEN,
  );
  const combos = useQuery<Paged<'combos', Combo>>(
    withQuery('api/admin/combos', { limit: PAGE_SIZE, offset: params.combos }),
    OFTEN,
  );
  const failures = useQuery<Activity>('api/admin/server/activity', OFTEN).data?.failures ?? [];
  return (
    <Page
      title="Providers"
      note="Worst first. Calls and latency are this node’s, since it started."
      actions={<AddProvider onAdded={providers.reload} />}
    >
      <Loaded query={providers}>
        {(page) =>
          page.total === 0 ? (
            <div class="card">
              <Empty title="No provider yet">
                Add one here, or start the server with a key such as <code>OPENAI_API_KEY</code>.
              </Empty>
            </div>
          ) : (
            <>
              <div class="columns providers">
                {worstFirst(page.providers).map((provider) => (
                  <ProviderCard
                    key={provider.id}
                    provider={provider}
                    failures={failures.filter((failure) => failure.provider === provider.id)}
                    onChange={providers.reload}
                  />
                ))}
              </div>
              <Pager page={page} />
            </>
          )
        }
      </Loaded>
      <Card
        title="Combos"
        note="Named sets of models, each with a strategy for choosing among them."
        actions={<AddCombo example={providers.data?.providers[0]?.targets[0]} onAdded={combos.reload} />}
      >
        <Loaded query={combos}>
          {(page) =>
            page.total === 0 ? (
              <Empty title="No combo yet">Without one, a call is routed among all models.</Empty>
            ) : (
              <>
                <ComboTable combos={page.combos} onChange={combos.reload} />
                <Pager page={page} param="combos" />
              </>
            )
          }
        </Loaded>
      </Card>
    </Page>
  );
}

function ComboTable({ combos, onChange }: { combos: Combo[]; onChange: () => void }) {
  const findings = ({ targets }: ComboTest) =>
    targets.map(({ target, obstacle }) => ({
      ok: obstacle === null,
      text: `${target}: ${obstacle === null ? 'ready' : words(obstacle).toLowerCase()}`,
    }));
  return (
    <Table
      label="Combos"
      rows={combos}
      keyOf={({ id }) => id}
      columns={[
        {
          name: 'Combo',
          cell: ({ id, disabled }) => (
            <>
              <strong>{id}</strong> {disabled && <Badge state="disabled" />}
            </>
          ),
        },
        { name: 'Strategy', cell: ({ strategy }) => strategy },
        {
          name: 'Targets',
          kind: 'wide',
          cell: ({ targets }) => (
            <span class="chips">
              {targets.slice(0, SHOWN_TARGETS).map(({ target }, index) => (
                <code key={index}>{target}</code>
              ))}
              {targets.length > SHOWN_TARGETS && `and ${count(targets.length - SHOWN_TARGETS)} more`}
            </span>
          ),
        },
        {
          name: 'Actions',
          kind: 'controls',
          cell: (combo) => (
            <Controls
              kind="combo"
              entry={combo}
              findings={(reply) => findings(reply as ComboTest)}
              onChange={onChange}
            />
          ),
        },
      ]}
    />
  );
}
