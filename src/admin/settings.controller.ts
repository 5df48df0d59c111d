import { Get, Patch } from '@nestjs/common';
import { assertStillAdmin, type Caller } from '../auth/caller.js';
import { CurrentCaller } from '../auth/key.guard.js';
import { flag, Optional } from '../common/validation.js';
import { StoredSettings } from '../database/stored-settings.js';
import { Audit } from './audit/audit.js';
import { AdminController } from './http/admin-controller.js';
import { Documented } from './http/documented.js';
import { JsonBody } from './http/input.js';
import { boolean, described, shape } from './http/schemas.js';

class SettingsChange {
  @Optional(flag) a2aEnabled?: boolean;
}

const SETTINGS = shape({ a2aEnabled: described(boolean, 'While it is false, every A2A and MCP call gets 503.') });

@AdminController({ id: 'settings', name: 'Settings', description: 'What can be switched while the server runs.' })
export class SettingsController {
  constructor(
    private readonly settings: StoredSettings,
    private readonly audit: Audit,
  ) {}

  @Get()
  @Documented({ summary: 'Read the settings', response: SETTINGS })
  read(): object {
    return { a2aEnabled: this.settings.get('a2aEnabled') };
  }

  @Patch()
  @Documented({ summary: 'Change settings', response: SETTINGS, example: { a2aEnabled: true } })
  async update(@CurrentCaller() caller: Caller, @JsonBody(SettingsChange) change: SettingsChange): Promise<object> {
    assertStillAdmin(caller);
    if (change.a2aEnabled !== undefined) {
      const entry = this.audit.entry(caller, 'settings.update', 'a2aEnabled', change);
      await this.settings.set('a2aEnabled', change.a2aEnabled, [entry]);
    }
    return this.read();
  }
}
