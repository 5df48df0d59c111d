import type { ComponentChildren } from 'preact';
import type { Key, Paged, Provider, TaskCost, TaskRow } from '../api/types.js';
import { OFTEN, type Query, SELDOM, useQuery } from '../api/use-query.js';
import { Card } from '../components/layout.js';
import { Badge, Empty, Loaded } from '../components/states.js';
import { moment, usd } from '../format.js';
import { BudgetGauge } from '../keys/budget.js';
import { conditionOf, troubleOf, worstFirst } from '../providers/condition.js';
import { link } from '../route.js';
import { shortId, timeTaken } from '../tasks/task-facts.js';

const SHOWN = 5;

function List<Item>({
  items,
  none,
  children,
}: {
  items: Item[];
  none: string;
  children: (item: Item) => ComponentChildren;
}) {
  return items.length === 0 ? <Empty title={none} /> : <div class="rows">{items.slice(0, SHOWN).map(children)}</div>;
}

function TaskLink({ id, about, children }: { id: string; about: string; children: string }) {
  return (
    <a key={id} class="spread" href={link(`tasks/${id}`)}>
      <span class="clip">
        <code>{shortId(id)}</code> <span class="muted">{about}</span>
      </span>
      <span>{children}</span>
    </a>
  );
}

export function TasksIn({ state, title, none }: { state: string; title: string; none: string }) {
  const query = useQuery<Paged<'tasks', TaskRow>>(`api/a2a/tasks/history?state=${state}&limit=${SHOWN}`, OFTEN);
  return (
    <Card title={title} note="Newest first" actions={<a href={link('tasks', { state })}>All {state}</a>}>
      <Loaded query={query}>
        {({ tasks }) => (
          <List items={tasks} none={none}>
            {(task) => (
              <TaskLink key={task.id} id={task.id} about={task.owner}>
                {task.completedAt ? moment(task.completedAt) : timeTaken(task)}
              </TaskLink>
            )}
          </List>
        )}
      </Loaded>
    </Card>
  );
}

export function CostliestTasks() {
  const query = useQuery<{ tasks: TaskCost[] }>(`api/admin/usage/tasks?limit=${SHOWN}`, SELDOM);
  return (
    <Card title="Costliest tasks" note="Among the latest 5,000 billed calls">
      <Loaded query={query}>
        {({ tasks }) => (
          <List items={tasks} none="Nothing has been billed">
            {({ id, owner, cost }) => (
              <TaskLink key={id} id={id} about={owner}>
                {usd(cost)}
              </TaskLink>
            )}
          </List>
        )}
      </Loaded>
    </Card>
  );
}

export function ProviderHealth({ query }: { query: Query<Paged<'providers', Provider>> }) {
  return (
    <Card title="Provider health" note="Worst first" actions={<a href={link('providers')}>All providers</a>}>
      <Loaded query={query}>
        {({ providers }) => (
          <List items={worstFirst(providers)} none="No provider yet">
            {(provider) => (
              <a key={provider.id} class="spread" href={link('providers')}>
                <span class="clip">
                  {provider.id}
                  <small>{troubleOf(provider)}</small>
                </span>
                <Badge state={conditionOf(provider)} />
              </a>
            )}
          </List>
        )}
      </Loaded>
    </Card>
  );
}

export function Budgets() {
  const query = useQuery<Paged<'keys', Key>>(`api/admin/keys?order=budget&limit=${SHOWN - 1}`, SELDOM);
  return (
    <Card title="Budgets" note="Nearest the limit first" actions={<a href={link('keys')}>All keys</a>}>
      <Loaded query={query}>
        {({ keys }) => (
          <List items={keys.filter(({ budget, revokedAt }) => budget && !revokedAt)} none="No key has a budget">
            {(key) => (
              <a key={key.caller} href={link('spend', { key: key.caller })}>
                <BudgetGauge of={key} named />
              </a>
            )}
          </List>
        )}
      </Loaded>
    </Card>
  );
}
