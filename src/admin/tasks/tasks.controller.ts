import type { IncomingMessage, ServerResponse } from 'node:http';
import { Controller, Get, Param, Post, Req, Res, UseFilters, UseGuards } from '@nestjs/common';
import { ApiArea } from '../../agent-card/api-area.decorator.js';
import type { Caller } from '../../auth/caller.js';
import { CurrentCaller, KeyGuard } from '../../auth/key.guard.js';
import { reader } from '../../common/read-fields.js';
import { RequestErrorFilter } from '../../common/request-error.filter.js';
import { DecisionStore } from '../../routing/decisions/decision-store.js';
import { listResult, readList, statesNamed } from '../../rpc/dialects/omniroute/lists.js';
import { taskSummary } from '../../rpc/dialects/omniroute/results.js';
import { TaskLists } from '../../tasks/store/task-lists.js';
import { TasksService } from '../../tasks/tasks.service.js';
import { oversee } from '../../tasks/viewer.js';
import { Documented } from '../http/documented.js';
import { queryOf, QueryParams } from '../http/input.js';
import { page, PageQuery } from '../http/paging.js';
import { arrayOf, paged, shape, string } from '../http/schemas.js';
import { DECISION } from '../reports/decision-schema.js';
import { ChangeFeed } from './change-feed.js';
import { FeedQuery, HistoryQuery, TaskListQuery, viewerFor } from './task-queries.js';
import { eventView, recordView, rowView, STATE, TASK_EVENT, TASK_RECORD, TASK_ROW } from './task-views.js';

const MISSING = { 404: "There is no such task, or it is another caller's." };
const LONGEST_HISTORY_PAGE = 500;

const readListQuery = reader(TaskListQuery);

export const TASKS_AREA = {
  id: 'tasks',
  name: 'Tasks',
  description: 'List, watch, explain and cancel tasks. An agent key sees its own tasks, and an admin key all.',
};

@ApiArea(TASKS_AREA)
@Controller('api/a2a/tasks')
@UseGuards(KeyGuard)
@UseFilters(RequestErrorFilter)
export class TasksController {
  constructor(
    private readonly tasks: TasksService,
    private readonly lists: TaskLists,
    private readonly feed: ChangeFeed,
    private readonly decisions: DecisionStore,
  ) {}

  @Get()
  @Documented({
    summary: 'List tasks in full, newest first',
    description:
      'As in OmniRoute, `limit` is clamped to between 1 and 200 and an unknown `state` is ignored. ' +
      'A page of very large tasks ends early: go on from `offset` plus the number that came.',
    query: TaskListQuery,
    response: paged('tasks', TASK_RECORD),
  })
  async list(@CurrentCaller() caller: Caller, @Req() request: IncomingMessage): Promise<object> {
    const query = readListQuery(queryOf(request), '');
    const { filter, page: asked } = readList(query, '');
    return listResult(await this.tasks.list(viewerFor(caller, query.owner), filter, asked), asked, recordView);
  }

  @Get('history')
  @Documented({
    summary: 'List tasks in brief, newest first',
    description: `\`from\` and \`to\` bound the time of creation, and \`limit\` is capped at ${LONGEST_HISTORY_PAGE}.`,
    response: paged('tasks', TASK_ROW),
  })
  async history(@CurrentCaller() caller: Caller, @QueryParams(HistoryQuery) query: HistoryQuery): Promise<object> {
    const { from, to, skill, state, owner, offset } = query;
    const limit = Math.min(query.limit, LONGEST_HISTORY_PAGE);
    const filter = {
      skill,
      states: state === undefined ? undefined : statesNamed(state),
      createdFrom: from === undefined ? undefined : Date.parse(from),
      createdTo: to === undefined ? undefined : Date.parse(to),
    };
    const { rows, total } = await this.lists.rows(viewerFor(caller, owner), filter, limit, offset);
    return page('tasks', rows.map(rowView), total, { limit, offset });
  }

  @Get('feed')
  @Documented({
    summary: 'Watch tasks change',
    description:
      'Server-Sent Events. Each `task` event is a row as in the history. With `taskId` there are also `log` ' +
      "events, as in the task's events, which carry its output. Nothing is replayed, so connect first and list " +
      'second. An `error` event ends the feed of a reader that falls behind or loses its key.',
    mediaType: 'text/event-stream',
    response: string,
    errors: MISSING,
  })
  watch(
    @CurrentCaller() caller: Caller,
    @QueryParams(FeedQuery) query: FeedQuery,
    @Res() response: ServerResponse,
  ): Promise<void> {
    return this.feed.send(caller, query, response);
  }

  @Get(':id')
  @Documented({ summary: 'Read a task', response: shape({ task: TASK_RECORD }), errors: MISSING })
  async get(@CurrentCaller() caller: Caller, @Param('id') id: string): Promise<object> {
    return { task: recordView(await this.tasks.get(oversee(caller), id)) };
  }

  @Get(':id/events')
  @Documented({ summary: "List a task's events, oldest first", response: paged('events', TASK_EVENT), errors: MISSING })
  async events(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @QueryParams(PageQuery) query: PageQuery,
  ): Promise<object> {
    const { events } = await this.tasks.log(oversee(caller), id);
    return page('events', events.slice(query.offset, query.offset + query.limit).map(eventView), events.length, query);
  }

  @Get(':id/explain')
  @Documented({
    summary: 'Explain how a task was routed',
    response: { allOf: [DECISION, shape({ earlierDecisions: arrayOf(DECISION) })] },
    errors: { 404: `${MISSING[404]} Or it has finished no routed call.` },
  })
  async explain(@CurrentCaller() caller: Caller, @Param('id') id: string): Promise<object> {
    await this.tasks.get(oversee(caller), id);
    return this.decisions.explain(id);
  }

  @Post(':id/cancel')
  @Documented({
    summary: 'Cancel a task',
    description: "Cancelling another caller's task is written to the audit log.",
    response: shape({ task: shape({ id: string, state: STATE }) }),
    errors: { 400: 'The task has already ended.', ...MISSING },
  })
  async cancel(@CurrentCaller() caller: Caller, @Param('id') id: string): Promise<object> {
    return { task: taskSummary(await this.tasks.cancel(oversee(caller), id)) };
  }
}
