import { Get, Res } from '@nestjs/common';
import { Transform } from 'class-transformer';
import { stringify } from 'csv-stringify/sync';
import type { Response } from 'express';
import { dayOf } from '../../common/calendar.js';
import { invalidParams } from '../../common/errors.js';
import type { JsonObject } from '../../common/json.js';
import { formatUsd, toUsd } from '../../common/money.js';
import { DAY } from '../../common/time-units.js';
import { integer as wholeNumber, list, oneOf, Optional, text } from '../../common/validation.js';
import { Unquoted } from '../../config/fields.js';
import { type GroupedTotal, Ledger, type SpendDimension, type SpendTotal } from '../../spend/ledger.js';
import { AdminController } from '../http/admin-controller.js';
import { Documented } from '../http/documented.js';
import { QueryParams } from '../http/input.js';
import { page, PageQuery } from '../http/paging.js';
import { date } from '../http/rules.js';
import { arrayOf, described, integer, nullable, number, paged, shape, string } from '../http/schemas.js';
import { RECENT_CALLS, TaskCosts } from './task-costs.js';

const GROUPS = ['day', 'key', 'provider', 'model'] as const;
type Group = (typeof GROUPS)[number];

const MOST_CSV_ROWS = 100_000;

class UsageQuery extends PageQuery {
  @Transform(({ value }) => [...new Set(String(value).split(','))])
  @Optional(list(1, GROUPS.length, oneOf(GROUPS)))
  by: Group[] = [...GROUPS];

  @Optional(date) from?: string;
  @Optional(date) to?: string;
  @Optional(text(500)) key?: string;
  @Optional(text(100)) provider?: string;
  @Optional(text(200)) model?: string;
  @Optional(oneOf(['json', 'csv'])) format = 'json';
}

class TaskCostQuery {
  @Transform(({ value }) => String(value).split(',')) @Optional(list(1, 100, text(100))) ids?: string[];
  @Unquoted() @Optional(wholeNumber(1, 100)) limit = 100;
}

const TASK_COST = shape({
  id: string,
  owner: string,
  cost: described(number, 'In USD, without the calls at an unknown price.'),
  calls: integer,
  unpricedCalls: integer,
  model: described(nullable(string), 'The `provider/model` that was billed, or null if there were several.'),
});

const COUNTS = {
  requests: integer,
  inputTokens: integer,
  outputTokens: integer,
  unpricedRequests: described(integer, 'Calls at an unknown price, which the cost leaves out.'),
  estimatedRequests: described(integer, 'Calls whose usage the provider never reported.'),
};
const AMOUNTS = { ...COUNTS, cost: described(number, 'In USD.'), exactCost: described(string, 'The same, unrounded.') };
const LINE = shape(AMOUNTS, { day: { ...string, format: 'date' }, key: string, provider: string, model: string });

@AdminController({ id: 'usage', name: 'Usage', description: 'Spend and tokens by key, provider, model and day.' })
export class UsageController {
  constructor(
    private readonly ledger: Ledger,
    private readonly costs: TaskCosts,
  ) {}

  @Get('tasks')
  @Documented({
    summary: 'List what tasks have cost, the dearest first',
    description:
      `Of the tasks in \`ids\`, or else of those behind the latest ${RECENT_CALLS} billed calls. ` +
      'A task with no billed call is left out.',
    response: shape({ tasks: arrayOf(TASK_COST) }),
  })
  async byTask(@QueryParams(TaskCostQuery) { ids, limit }: TaskCostQuery): Promise<object> {
    return { tasks: await this.costs.dearest(ids, limit) };
  }

  @Get()
  @Documented({
    summary: 'Report usage',
    description:
      'One line for each combination of the groups in `by`: the latest day first, then the dearest. `from` and `to` ' +
      "are UTC days, both included, and `key` is a caller's id, such as `file:team-a`. `sum` covers every page. " +
      `CSV is not paged, and holds up to ${MOST_CSV_ROWS} lines.`,
    response: { allOf: [paged('usage', LINE), shape({ sum: shape(AMOUNTS) })] },
    alsoAs: 'text/csv',
  })
  async report(
    @QueryParams(UsageQuery) query: UsageQuery,
    @Res({ passthrough: true }) response: Response,
  ): Promise<object | string> {
    const { by, from, to, key: owner, provider, model, format } = query;
    const dimensions = by.map((group) => (group === 'key' ? 'owner' : group));
    const filter = { fromDay: dayIn(from), toDay: dayIn(to), owner, provider, model };
    const asked = format === 'csv' ? { limit: MOST_CSV_ROWS, offset: 0 } : query;
    const { rows, total, sum } = await this.ledger.report(dimensions, filter, asked.limit, asked.offset);
    const lines = rows.map(lineOf);
    if (format === 'json') return { ...page('usage', lines, total, query), sum: amountsOf(sum) };
    if (total > MOST_CSV_ROWS) throw invalidParams('from', `and to must leave at most ${MOST_CSV_ROWS} lines`);
    response.attachment('usage.csv');
    const columns = [...by, ...Object.keys(COUNTS), { key: 'exactCost', header: 'cost' }];
    return stringify(lines, {
      header: true,
      columns,
      escape_formulas: true,
      record_delimiter: 'windows',
      quoted_match: /[\r\n;]/,
    });
  }
}

function dayIn(text: string | undefined): number | undefined {
  return text === undefined ? undefined : dayOf(Date.parse(text));
}

function lineOf({
  day,
  owner,
  provider,
  model,
  ...total
}: SpendTotal & Partial<GroupedTotal<SpendDimension>>): JsonObject {
  const named = day === undefined ? undefined : new Date(day * DAY).toISOString().slice(0, 10);
  return { day: named, key: owner, provider, model, ...amountsOf(total) };
}

function amountsOf({ cost, ...counts }: SpendTotal): JsonObject {
  return { ...counts, cost: toUsd(cost), exactCost: formatUsd(cost).slice(1) };
}
