import { useEffect, useRef, useState } from 'preact/hooks';
import { withQuery } from '../api/client.js';
import type { Paged, TaskCost, TaskRow } from '../api/types.js';
import { useFeed } from '../api/use-feed.js';
import { useQuery } from '../api/use-query.js';
import { useSkills } from '../api/use-skills.js';
import { useThrottled } from '../api/use-throttled.js';
import { Field, Filter } from '../components/field.js';
import { Page } from '../components/layout.js';
import { Badge, Empty, FeedStatus, Loaded } from '../components/states.js';
import { PAGE_SIZE, Pager, Table } from '../components/table.js';
import { counted, moment, words } from '../format.js';
import { link, type ViewProps } from '../route.js';
import { billed, modelOf, shortId, STATES, timeTaken } from './task-facts.js';

export function TasksView({ route }: ViewProps) {
  const { state, skill, owner, from, to, offset } = route.params;
  const [paused, setPaused] = useState(false);
  const filter = { state, skill, owner, from, to: to && `${to}T23:59:59.999Z` };
  const list = useQuery<Paged<'tasks', TaskRow>>(
    withQuery('api/a2a/tasks/history', { ...filter, offset, limit: PAGE_SIZE }),
  );
  const skills = useSkills().data?.skills.map(({ id }) => id);
  // The feed only says when to read the page again, so the work is the same at any rate of tasks.
  const changed = useThrottled(list.reload, 1000);
  const feed = useFeed(paused || offset ? undefined : withQuery('api/a2a/tasks/feed', { owner }), {
    opened: changed,
    heard: changed,
  });
  const filtered = Object.values(filter).some(Boolean);
  return (
    <Page
      title="Tasks"
      note={list.data ? `${counted(list.data.total, 'task')}, newest first` : 'Newest first'}
      actions={
        <>
          <FeedStatus feed={feed} />
          {!offset && (
            <button type="button" onClick={() => setPaused(!paused)}>
              {paused ? 'Resume' : 'Pause'}
            </button>
          )}
        </>
      }
    >
      <div class="filters">
        <Filter
          route={route}
          label="State"
          name="state"
          choices={[['', 'Any'], ...STATES.map((name): [string, string] => [name, words(name)])]}
        />
        <Filter
          route={route}
          label="Skill"
          name="skill"
          choices={[['', 'Any'], ...new Set([...(skills ?? []), ...(skill ? [skill] : [])])]}
        />
        <Filter route={route} label="Caller" name="owner" placeholder="key:team-a" />
        <Filter route={route} label="From (UTC)" name="from" type="date" />
        <Filter route={route} label="To (UTC)" name="to" type="date" />
        <Field
          label="Go to task"
          name="id"
          placeholder="Its full id"
          onChange={(id) => (location.hash = link(`tasks/${encodeURIComponent(id.trim())}`))}
        />
      </div>
      <div class="card flush">
        <Loaded query={list}>
          {(page) => (
            <>
              {page.tasks.length > 0 ? (
                <TaskTable tasks={page.tasks} />
              ) : filtered ? (
                <Empty title="No task matches">
                  <a href={link('tasks')}>Clear the filters</a>
                </Empty>
              ) : (
                <Empty title="No tasks here">
                  <a href={link('playground')}>Send one from the playground</a>
                </Empty>
              )}
              <Pager page={page} />
            </>
          )}
        </Loaded>
      </div>
    </Page>
  );
}

function TaskTable({ tasks }: { tasks: TaskRow[] }) {
  const costs = useQuery<{ tasks: TaskCost[] }>(
    withQuery('api/admin/usage/tasks', { ids: tasks.map(({ id }) => id).join() }),
  );
  useEffect(costs.reload, [tasks.map(({ state }) => state).join()]);
  // Known costs stay while those of a changed page are on their way.
  const known = useRef<TaskCost[]>([]);
  known.current = costs.data?.tasks ?? known.current;
  const costOf = (task: TaskRow) => known.current.find(({ id }) => id === task.id);
  return (
    <Table
      label="Tasks"
      rows={tasks}
      keyOf={({ id }) => id}
      columns={[
        {
          name: 'Task',
          cell: ({ id }) => (
            <a class="mono row-link" href={link(`tasks/${id}`)}>
              {shortId(id)}
            </a>
          ),
        },
        { name: 'State', kind: 'state', cell: ({ state }) => <Badge state={state} /> },
        { name: 'Skill', cell: ({ skill }) => skill },
        {
          name: 'Caller',
          cell: ({ owner }) => (
            <a class="plain" href={link('tasks', { owner })}>
              {owner}
            </a>
          ),
        },
        { name: 'Model', kind: 'wide', cell: (task) => modelOf(costOf(task)) },
        { name: 'Started', kind: 'number', cell: ({ createdAt }) => moment(createdAt) },
        { name: 'Took', kind: 'number', cell: (task) => (task.completedAt ? timeTaken(task) : '–') },
        { name: 'Cost', kind: 'number', cell: (task) => billed(costOf(task)) },
      ]}
    />
  );
}
