import { useSession } from '../api/session.js';
import type { Activity, Paged, Provider, Status, Usage } from '../api/types.js';
import { OFTEN, SELDOM, useQuery } from '../api/use-query.js';
import { Card, Page } from '../components/layout.js';
import { Loaded, Notice, type Tone } from '../components/states.js';
import { count, daysAgo, duration, moment, percent, usd } from '../format.js';
import { link } from '../route.js';
import { DailySpend, usageByDay } from '../spend/daily-spend.js';
import { ActivityCharts } from './activity-charts.js';
import { FirstSteps } from './first-steps.js';
import { Budgets, CostliestTasks, ProviderHealth, TasksIn } from './glances.js';

export function OverviewView() {
  const { server } = useSession();
  const [from, today] = [daysAgo(29), daysAgo(0)];
  const status = useQuery<Status>('api/a2a/status', OFTEN);
  const activity = useQuery<Activity>('api/admin/server/activity', OFTEN);
  const providers = useQuery<Paged<'providers', Provider>>('api/admin/providers?limit=500', OFTEN);
  const usage = useQuery<Usage>(usageByDay({ from }), SELDOM);
  return (
    <Page title="Overview" note={server.baseUrl}>
      <Loaded query={status}>
        {({ enabled, tasks }) => (
          <>
            {!enabled && (
              <Notice tone="warn">
                A2A is switched off, so every call is refused. <a href={link('endpoints')}>Go to the switch</a>
              </Notice>
            )}
            {providers.data && (tasks.total === 0 || providers.data.total === 0) && (
              <FirstSteps hasProvider={providers.data.total > 0} hasTask={tasks.total > 0} />
            )}
            <Headlines
              tasks={tasks}
              firstToken={activity.data?.firstToken}
              spentToday={usage.data && (usage.data.usage.find(({ day }) => day === today)?.cost ?? 0)}
            />
            <Loaded query={activity}>{(data) => <ActivityCharts activity={data} />}</Loaded>
            <div class="columns three">
              <ProviderHealth query={providers} />
              <Budgets />
              <Card title="Spend by day" note="Last 30 UTC days" actions={<a href={link('spend')}>Details</a>}>
                <Loaded query={usage}>{(data) => <DailySpend usage={data} from={from} to={today} />}</Loaded>
              </Card>
              <TasksIn state="working" title="Running now" none="Nothing is running" />
              <TasksIn state="failed" title="Latest failures" none="No task has failed" />
              <CostliestTasks />
            </div>
            {activity.data && (
              <p class="muted">
                Figures marked “this node” are its own, and go back no further than its start at{' '}
                {moment(activity.data.since)}.
                {server.shared && ' Other nodes keep their own, and a load balancer may pick another at each refresh.'}
              </p>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Headlines({
  tasks: { counts, total },
  firstToken,
  spentToday,
}: {
  tasks: Status['tasks'];
  firstToken?: Activity['firstToken'];
  spentToday?: number;
}) {
  const of = (state: string) => counts[state] ?? 0;
  const tile = (state: string, name: string, tone: Tone, note: string) => (
    <Tile name={name} tone={tone} value={count(of(state))} note={note} href={link('tasks', { state })} />
  );
  const meanWait = firstToken?.meanMs ?? undefined;
  return (
    <div class="tiles">
      {tile('working', 'Running', 'busy', `${count(of('submitted'))} queued`)}
      {tile('input-required', 'Need input', 'warn', `${count(of('auth-required'))} need authorisation`)}
      {tile('completed', 'Completed', 'good', `${count(of('cancelled'))} cancelled`)}
      {tile('failed', 'Failed', 'bad', `${percent(of('failed') / (total || 1))} of ${count(total)} stored`)}
      <Tile
        name="First token"
        value={meanWait === undefined ? '–' : duration(meanWait)}
        note="Mean on this node"
        href={link('providers')}
      />
      <Tile
        name="Spent today"
        value={spentToday === undefined ? '–' : usd(spentToday)}
        note="Since 00:00 UTC"
        href={link('spend', { from: daysAgo(0) })}
      />
    </div>
  );
}

function Tile({
  name,
  value,
  note,
  href,
  tone,
}: {
  name: string;
  value: string;
  note: string;
  href: string;
  tone?: Tone;
}) {
  return (
    <a class="tile" href={href}>
      <span class={tone && `dot ${tone}`}>{name}</span>
      <strong>{value}</strong>
      <small>{note}</small>
    </a>
  );
}
