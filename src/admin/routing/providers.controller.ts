import type { IncomingMessage } from 'node:http';
import { Delete, Get, Param, Patch, Post, Req } from '@nestjs/common';
import type { Caller } from '../../auth/caller.js';
import { CurrentCaller } from '../../auth/key.guard.js';
import { flag, Optional } from '../../common/validation.js';
import { ProviderSettings } from '../../config/provider-settings.js';
import { type ProviderEntry, ProviderRegistry } from '../../providers/provider-registry.js';
import { Routes } from '../../routing/routes.js';
import { readJson } from '../../rpc/request-body.js';
import { healthOf } from '../../status/provider-health.js';
import { quotaOf } from '../../status/provider-quota.js';
import { Audit } from '../audit/audit.js';
import { AdminController } from '../http/admin-controller.js';
import { Documented } from '../http/documented.js';
import { QueryParams } from '../http/input.js';
import { PageQuery, pageOf } from '../http/paging.js';
import { partial } from '../http/partial.js';
import { anyObject, arrayOf, boolean, described, enumOf, integer, paged, shape, string } from '../http/schemas.js';
import { editableProviders, withoutSecrets } from './provider-editing.js';
import { type Editable, named, RoutingEditor } from './routing-editor.js';

class ProviderBody extends ProviderSettings {
  @Optional(flag) disabled?: boolean;
}

const PROVIDER = shape({
  id: string,
  source: described(enumOf(['file', 'api']), 'One from the file or the environment can be disabled, but not edited.'),
  disabled: boolean,
  kind: string,
  baseUrl: described(string, 'Without any user, password or query.'),
  keyCount: integer,
  headerNames: arrayOf(string),
  models: described(arrayOf(anyObject), 'As configured. If there are none, the provider is asked for its list.'),
  targets: described(arrayOf(string), 'Every provider/model that it is known to offer.'),
  health: described(
    anyObject,
    'Its breaker, cooldowns, lockouts and latency. `score` falls from 1 with recent failures.',
  ),
  quota: anyObject,
});

const TEST = shape({
  ok: boolean,
  keys: arrayOf(shape({ number: integer, ok: boolean, latencyMs: integer }, { models: integer, error: string })),
});

const params = { id: 'local' };
const missing = { 404: 'No provider has this id.' };

@AdminController({
  id: 'providers',
  name: 'Providers',
  description: 'Add, change, disable and test providers, with no restart.',
})
export class ProvidersController {
  private readonly editable: Editable<ProviderSettings>;

  constructor(
    private readonly registry: ProviderRegistry,
    private readonly editor: RoutingEditor,
    private readonly audit: Audit,
    routes: Routes,
  ) {
    this.editable = editableProviders(registry, routes);
  }

  @Post()
  @Documented({
    summary: 'Add a provider',
    description:
      'It takes the settings of the configuration file. `id` is required, and `baseUrl` unless a preset gives it.',
    status: 201,
    body: partial(ProviderBody),
    response: PROVIDER,
    example: {
      id: 'local',
      baseUrl: 'http://127.0.0.1:11434/v1',
      models: [{ id: 'llama3.2', price: { input: 0, output: 0 } }],
    },
    errors: { 409: 'A provider has this id.' },
  })
  async add(@CurrentCaller() caller: Caller, @Req() request: IncomingMessage): Promise<object> {
    return this.read(await this.editor.add(caller, this.editable, await readJson(request)));
  }

  @Get()
  @Documented({ summary: 'List providers', response: paged('providers', PROVIDER) })
  async list(@QueryParams(PageQuery) query: PageQuery): Promise<object> {
    await this.registry.ready();
    return pageOf('providers', [...this.registry.entries.values()].map(show), query);
  }

  @Get(':id')
  @Documented({ summary: 'Read a provider', response: PROVIDER, params, errors: missing })
  read(@Param('id') id: string): object {
    return show(this.entry(id));
  }

  @Patch(':id')
  @Documented({
    summary: 'Change, disable or enable a provider',
    description: 'Each given field replaces the old one, and null removes it. Calls under way finish as they began.',
    body: partial(ProviderBody),
    response: PROVIDER,
    example: { disabled: false },
    params,
    errors: { ...missing, 409: 'The provider is from the file, and the body holds more than `disabled`.' },
  })
  async change(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Req() request: IncomingMessage,
  ): Promise<object> {
    await this.editor.change(caller, this.editable, id, await readJson(request));
    return this.read(id);
  }

  @Post(':id/test')
  @Documented({
    summary: "Try each of a provider's keys",
    description: 'It asks for the list of models, which costs nothing.',
    response: TEST,
    params,
    errors: missing,
  })
  async test(@Param('id') id: string): Promise<object> {
    const keys = await this.entry(id).provider.tryKeys();
    return { ok: keys.every(({ ok }) => ok), keys };
  }

  @Post(':id/reset')
  @Documented({
    summary: "Close a provider's breaker, and lift its cooldowns and lockouts",
    response: PROVIDER,
    params,
    errors: missing,
  })
  async reset(@CurrentCaller() caller: Caller, @Param('id') id: string): Promise<object> {
    const { provider } = this.entry(id);
    await this.audit.record(caller, 'provider.reset', id);
    provider.reset();
    return this.read(id);
  }

  @Delete(':id')
  @Documented({
    summary: 'Remove a provider',
    params,
    errors: { ...missing, 409: 'The provider is from the file, or a combo uses it.' },
  })
  remove(@CurrentCaller() caller: Caller, @Param('id') id: string): Promise<void> {
    return this.editor.remove(caller, this.editable, id);
  }

  private entry(id: string): ProviderEntry {
    return named('provider', this.registry.entries, id);
  }
}

function show({ settings, source, disabled, provider }: ProviderEntry): object {
  const now = Date.now();
  const targets = [...provider.targets.values()].map(({ id }) => id);
  return {
    ...withoutSecrets(settings),
    source,
    disabled,
    targets,
    health: { ...healthOf(provider, now), score: provider.breaker.health(now) },
    quota: quotaOf(provider, now),
  };
}
