import type { CallToolResult, Tool } from '@modelcontextprotocol/sdk/types.js';
import { Injectable } from '@nestjs/common';
import type { Caller } from '../auth/caller.js';
import type { JsonObject } from '../common/json.js';
import { reader } from '../common/read-fields.js';
import { Required } from '../common/validation.js';
import { DecisionStore } from '../routing/decisions/decision-store.js';
import * as rules from '../rpc/dialects/rules.js';
import { TasksService } from '../tasks/tasks.service.js';
import { dataResult } from './tool-results.js';

class Arguments {
  @Required(rules.id) requestId!: string;
}

const readArguments = reader(Arguments);

export const EXPLAIN_ROUTE: Tool = {
  name: 'omniroute_explain_route',
  title: 'Explain a route',
  description: 'Explains how one of your tasks was routed: the candidates, their scores, each attempt and the cost.',
  inputSchema: {
    type: 'object',
    properties: { requestId: { type: 'string', description: "The task_id of another tool's result." } },
    required: ['requestId'],
  },
  annotations: { readOnlyHint: true, openWorldHint: false },
};

/** The one tool that is not a skill. It starts no task. */
@Injectable()
export class ExplainRoute {
  constructor(
    private readonly tasks: TasksService,
    private readonly decisions: DecisionStore,
  ) {}

  async call(caller: Caller, given: JsonObject): Promise<CallToolResult> {
    const { id } = await this.tasks.get(caller, readArguments(given, '').requestId);
    return dataResult(await this.decisions.explain(id));
  }
}
