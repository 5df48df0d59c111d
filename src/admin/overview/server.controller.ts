import type { IncomingMessage } from 'node:http';
import { Get, Req } from '@nestjs/common';
import { PublicAddress } from '../../agent-card/public-address.js';
import { Authenticator } from '../../auth/authenticator.js';
import type { Caller } from '../../auth/caller.js';
import { CurrentCaller } from '../../auth/key.guard.js';
import { Cluster } from '../../cluster/cluster.js';
import { jsonSchemaOf } from '../../common/json-schema.js';
import { Config } from '../../config/config.js';
import { PRESETS } from '../../config/presets.js';
import { STRATEGIES } from '../../config/routing-settings.js';
import { SkillRegistry } from '../../skills/skill-registry.js';
import { AdminController } from '../http/admin-controller.js';
import { Documented } from '../http/documented.js';
import { QueryParams } from '../http/input.js';
import { PageQuery, pageOf } from '../http/paging.js';
import * as is from '../http/schemas.js';
import { Activity, STEP_MS } from './activity.js';

const SERVER = is.shape({
  baseUrl: is.described(is.string, 'Where callers reach it.'),
  grpcAddress: is.described(is.nullable(is.string), 'As `host:port`. Null while gRPC is off.'),
  caller: is.described(is.string, 'Who is asking.'),
  keyless: is.described(is.boolean, 'It has never had a key, and answers only local requests.'),
  shared: is.described(is.boolean, 'Other nodes may be using its database.'),
  defaultSkill: is.string,
  presets: is.described(is.arrayOf(is.string), 'What a provider can name as its `preset`.'),
  strategies: is.described(is.arrayOf(is.string), 'What a combo can name as its `strategy`.'),
});

const MEAN_WAIT = is.described(is.nullable(is.number), 'The mean over streamed calls that ended; null without any.');

const ACTIVITY = is.shape({
  since: is.described(is.time, 'When this node started.'),
  stepMs: is.integer,
  steps: is.arrayOf(
    is.shape({
      at: is.described(is.time, 'The end of the step.'),
      completed: is.integer,
      failed: is.described(is.integer, 'Rejected tasks too.'),
      spend: is.described(is.number, 'In USD, of calls whose price is known.'),
      streams: is.described(is.integer, 'The calls that `firstTokenMs` is the mean of.'),
      firstTokenMs: MEAN_WAIT,
    }),
  ),
  firstToken: is.shape({ count: is.integer, meanMs: MEAN_WAIT }),
  failures: is.arrayOf(is.shape({ provider: is.string, model: is.string, outcome: is.string, count: is.integer })),
});

const SKILL = is.shape({
  id: is.string,
  name: is.string,
  description: is.string,
  examples: is.arrayOf(is.string),
  options: is.described(is.anyObject, 'The JSON Schema of what it takes in `metadata`.'),
});

@AdminController({ id: 'server', name: 'Server', description: "The server's address, skills and recent activity." })
export class ServerController {
  constructor(
    private readonly address: PublicAddress,
    private readonly authenticator: Authenticator,
    private readonly cluster: Cluster,
    private readonly config: Config,
    private readonly registry: SkillRegistry,
    private readonly activity: Activity,
  ) {}

  @Get()
  @Documented({ summary: 'Describe the server', response: SERVER })
  read(@CurrentCaller() caller: Caller, @Req() request: IncomingMessage): object {
    const baseUrl = this.address.baseUrlFor(request.headers.host);
    return {
      baseUrl,
      grpcAddress: this.address.grpcAddressFor(baseUrl) ?? null,
      caller: caller.id,
      keyless: this.authenticator.keyless,
      shared: this.cluster.shared,
      defaultSkill: this.config.defaultSkill,
      presets: [...PRESETS.keys()],
      strategies: STRATEGIES,
    };
  }

  @Get('activity')
  @Documented({
    summary: 'Report what this node has been doing',
    description:
      "Every figure is the answering node's own. `steps` covers the last half hour, oldest first. `firstToken` and " +
      '`failures`, which are failed calls to providers, count since the node started.',
    response: ACTIVITY,
  })
  report(): object {
    const { activity } = this;
    const { since, steps } = activity;
    return { since, stepMs: STEP_MS, steps, firstToken: activity.firstToken(), failures: activity.failures() };
  }

  @Get('skills')
  @Documented({ summary: 'List the skills, with their options', response: is.paged('skills', SKILL) })
  skills(@QueryParams(PageQuery) query: PageQuery): object {
    const skills = this.registry.all().map(({ definition: { id, name, description, examples = [], options } }) => ({
      id,
      name,
      description,
      examples,
      options: options ? jsonSchemaOf(options) : { type: 'object', properties: {} },
    }));
    return pageOf('skills', skills, query);
  }
}
