import { useEffect } from 'preact/hooks';
import { withQuery } from '../api/client.js';
import type { Decision, Paged, StatusEvent, TaskRow } from '../api/types.js';
import { useQuery } from '../api/use-query.js';
import { Card, Facts, Page } from '../components/layout.js';
import { Badge, Empty, FeedStatus, Loaded, toneOf } from '../components/states.js';
import { count, duration, moment, pairs, words } from '../format.js';
import { link } from '../route.js';
import { shortId, timeTaken } from '../tasks/task-facts.js';
import { CancelTask } from './cancel-task.js';
import { Conversation, Failure, NoLog } from './conversation.js';
import { Cost } from './cost.js';
import { Attempts, Candidates } from './routing.js';
import { saidIn, type TaskLog } from './task-log.js';
import { taskPath, useTaskLog } from './use-task-log.js';

const SHOWN_STATUSES = 100;
const SHOWN_DECISIONS = 20;

export function TaskView({ id }: { id: string }) {
  const { log, feed } = useTaskLog(id);
  return (
    <Page
      title={`Task ${shortId(id)}`}
      note={
        <>
          <a href={link('tasks')}>Tasks</a> / <span class="mono">{id}</span>
        </>
      }
      actions={
        log?.open && (
          <>
            <FeedStatus feed={feed} />
            <CancelTask id={id} />
          </>
        )
      }
    >
      {log ? <Details id={id} log={log} /> : <NoLog feed={feed} />}
    </Page>
  );
}

function Details({ id, log }: { id: string; log: TaskLog }) {
  const task = useQuery<{ task: Pick<TaskRow, 'skill' | 'owner'> }>(taskPath(id)).data?.task;
  const decisions = useQuery<Paged<'decisions', Decision>>(
    withQuery('api/admin/decisions', { taskId: id, limit: SHOWN_DECISIONS }),
  );
  useEffect(decisions.reload, [log.state]);
  const createdAt = log.statuses[0]?.at ?? '';
  return (
    <>
      <div class="card">
        <Facts
          facts={{
            State: <Badge state={log.state} />,
            Skill: task?.skill ?? '–',
            Caller: task ? <a href={link('tasks', { owner: task.owner })}>{task.owner}</a> : '–',
            Started: moment(createdAt),
            Took: log.open ? '–' : timeTaken({ createdAt, completedAt: log.statuses.at(-1)?.at ?? null }),
            Options: pairs(log.options).slice(0, 500) || 'None',
          }}
        />
      </div>
      <Failure log={log} />
      <div class="columns main-first">
        <div class="stack">
          <Card title="Conversation">
            <Conversation log={log} />
          </Card>
          <Loaded query={decisions}>
            {({ decisions: latest, total }) =>
              total === 0 ? (
                <Card title="Routing">
                  <Empty title={log.open ? 'Shown once a routed call has ended' : 'This task made no routed call'} />
                </Card>
              ) : (
                <>
                  <Card
                    title="Attempts"
                    note={
                      total > latest.length
                        ? `Of the last ${latest.length} of ${count(total)} routed calls`
                        : log.result.routing_explanation
                    }
                  >
                    <Attempts attempts={latest.toReversed().flatMap(({ attempts }) => attempts)} />
                  </Card>
                  {latest.toReversed().map((decision, index) => (
                    <Candidates key={index} decision={decision} />
                  ))}
                </>
              )
            }
          </Loaded>
        </div>
        <div class="stack">
          <Card title="Cost">
            <Cost log={log} />
          </Card>
          <Card title="Timeline">
            <Timeline statuses={log.statuses} start={Date.parse(createdAt)} />
          </Card>
        </div>
      </div>
    </>
  );
}

function Timeline({ statuses, start }: { statuses: StatusEvent[]; start: number }) {
  return (
    <ol class="timeline">
      {statuses.length > SHOWN_STATUSES && (
        <li class="quiet">{count(statuses.length - SHOWN_STATUSES)} earlier events</li>
      )}
      {statuses.slice(-SHOWN_STATUSES).map((status) => (
        <li key={status.number} class={toneOf(status.state)}>
          <div class="spread">
            <span>{words(status.state)}</span>
            <time class="muted" dateTime={status.at} title={status.at}>
              +{duration(Date.parse(status.at) - start)}
            </time>
          </div>
          <small>{saidIn(status).slice(0, 300)}</small>
        </li>
      ))}
    </ol>
  );
}
