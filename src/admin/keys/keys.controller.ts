import type { IncomingMessage } from 'node:http';
import { Delete, Get, Param, Patch, Post, Req } from '@nestjs/common';
import { assertStillAdmin, type Caller } from '../../auth/caller.js';
import { CurrentCaller } from '../../auth/key.guard.js';
import { type Key, Keys } from '../../auth/keys.js';
import type { JsonObject } from '../../common/json.js';
import { jsonSchemaOf } from '../../common/json-schema.js';
import { toUsd } from '../../common/money.js';
import { oneOf, Optional, Required } from '../../common/validation.js';
import { CALLER_ROLES, KeyTerms } from '../../config/access-settings.js';
import { identifier } from '../../config/fields.js';
import type { Write } from '../../database/write.js';
import { readJson } from '../../rpc/request-body.js';
import { Budgets } from '../../spend/budgets.js';
import { Audit } from '../audit/audit.js';
import { AdminController } from '../http/admin-controller.js';
import { Documented } from '../http/documented.js';
import { QueryParams, readAs } from '../http/input.js';
import { page, PageQuery } from '../http/paging.js';
import { patched } from '../http/partial.js';
import { described, enumOf, nullable, number, paged, shape, string, time } from '../http/schemas.js';

class NewKey extends KeyTerms {
  @Required(identifier) id!: string;
}

class KeysQuery extends PageQuery {
  @Optional(oneOf(['budget'])) order?: string;
}

const FIELDS = {
  id: string,
  caller: described(string, 'The id that owns its tasks and spend.'),
  source: described(enumOf(['env', 'file', 'api']), 'Only a key from the API can be changed here.'),
  role: enumOf(CALLER_ROLES),
  spend: described(
    nullable(shape({ spent: number, reserved: number, resetsAt: time })),
    "In USD, in the budget's period.",
  ),
  createdAt: nullable(time),
  rotatedAt: nullable(time),
  revokedAt: nullable(time),
};
const TERMS = jsonSchemaOf(KeyTerms).properties as Record<string, JsonObject>;
const KEY = shape(FIELDS, TERMS);
const KEY_WITH_SECRET = shape({ ...FIELDS, secret: described(string, 'Shown only this once.') }, TERMS);

const params = { id: 'team-a' };
const errors = { 404: 'No key has this id.', 409: 'The key is revoked, or is not from the API.' };

@AdminController({ id: 'keys', name: 'Keys', description: 'Issue, change, rotate and revoke keys.' })
export class KeysController {
  constructor(
    private readonly keys: Keys,
    private readonly budgets: Budgets,
    private readonly audit: Audit,
  ) {}

  @Post()
  @Documented({
    summary: 'Issue a key',
    description: 'On a server without keys, the first one ends local access, so make it an admin key.',
    status: 201,
    body: NewKey,
    response: KEY_WITH_SECRET,
    example: { id: 'team-a', budget: { usd: 50, per: 'month' }, rateLimit: { requestsPerMinute: 600 } },
    errors: { 409: 'A key has or had this id.' },
  })
  async issue(@CurrentCaller() caller: Caller, @Req() request: IncomingMessage): Promise<object> {
    const { id, ...terms } = readAs(NewKey, patched({}, await readJson(request)));
    assertStillAdmin(caller);
    const { key, secret } = await this.keys.issue(id, terms, this.audit.entry(caller, 'key.create', id, terms));
    return { ...this.show(key), secret };
  }

  @Get()
  @Documented({
    summary: 'List keys',
    description: 'Revoked ones too. With `order=budget`, those that have spent most of their budget come first.',
    response: paged('keys', KEY),
  })
  async list(@QueryParams(KeysQuery) query: KeysQuery): Promise<object> {
    const all = query.order ? await this.nearestLimitFirst() : this.keys.all();
    const shown = all.slice(query.offset, query.offset + query.limit).map((key) => this.showAfresh(key));
    return page('keys', await Promise.all(shown), all.length, query);
  }

  @Get(':id')
  @Documented({ summary: 'Read a key', response: KEY, params, errors: { 404: errors[404] } })
  read(@Param('id') id: string): Promise<object> {
    return this.showAfresh(this.keys.named(id));
  }

  @Patch(':id')
  @Documented({
    summary: 'Change a key',
    description: 'Each given field replaces the old one at once, and null removes it.',
    body: KeyTerms,
    response: KEY,
    example: { budget: { usd: 100, per: 'month' } },
    params,
    errors,
  })
  async update(
    @CurrentCaller() caller: Caller,
    @Param('id') id: string,
    @Req() request: IncomingMessage,
  ): Promise<object> {
    const change = (await readJson(request)) as object;
    assertStillAdmin(caller);
    const entry = this.entry(caller, 'key.update', id, change);
    return this.showAfresh(await this.keys.update(id, (terms) => readAs(KeyTerms, patched(terms, change)), entry));
  }

  @Post(':id/rotate')
  @Documented({
    summary: "Replace a key's secret",
    description: "The old secret and its open streams stop at once. The caller's tasks and spend stay its own.",
    response: KEY_WITH_SECRET,
    params,
    errors,
  })
  async rotate(@CurrentCaller() caller: Caller, @Param('id') id: string): Promise<object> {
    // Beforehand, since a failure afterwards would lose the new secret.
    await this.budgets.refresh(this.keys.named(id).caller);
    const { key, secret } = await this.keys.rotate(id, this.entry(caller, 'key.rotate', id));
    return { ...this.show(key), secret };
  }

  @Delete(':id')
  @Documented({
    summary: 'Revoke a key',
    description: 'Its open streams end, and its running tasks are cancelled.',
    params,
    errors,
  })
  async revoke(@CurrentCaller() caller: Caller, @Param('id') id: string): Promise<void> {
    await this.keys.revoke(id, this.entry(caller, 'key.revoke', id));
  }

  /** A key has one subject in the audit, by whichever name it was asked for. */
  private entry(caller: Caller, action: string, name: string, details?: object): Write {
    return this.audit.entry(caller, action, this.keys.named(name).id, details);
  }

  /** Keys without a budget follow, and then revoked ones. */
  private async nearestLimitFirst(): Promise<Key[]> {
    const ranked = this.keys.all().map(async (key) => {
      const { caller, revokedAt } = key;
      if (revokedAt !== null) return { key, share: -2 };
      await this.budgets.refresh(caller);
      const standing = this.budgets.standing(caller);
      if (!standing || !caller.budget) return { key, share: -1 };
      return { key, share: caller.budget.usd > 0 ? toUsd(standing.spent) / caller.budget.usd : 1 };
    });
    return (await Promise.all(ranked)).sort((a, b) => b.share - a.share).map(({ key }) => key);
  }

  private async showAfresh(key: Key): Promise<object> {
    await this.budgets.refresh(key.caller);
    return this.show(key);
  }

  private show({ id, source, caller, terms, createdAt, rotatedAt, revokedAt }: Key): object {
    const standing = this.budgets.standing(caller);
    const timeOf = (at: number | null) => (at === null ? null : new Date(at).toISOString());
    return {
      id,
      caller: caller.id,
      source: source === 'key' ? 'api' : source,
      ...(terms as object),
      role: caller.role,
      spend: standing
        ? { spent: toUsd(standing.spent), reserved: toUsd(standing.held), resetsAt: timeOf(standing.resetAt) }
        : null,
      createdAt: timeOf(createdAt),
      rotatedAt: timeOf(rotatedAt),
      revokedAt: timeOf(revokedAt),
    };
  }
}
