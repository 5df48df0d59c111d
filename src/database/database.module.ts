import { type DynamicModule, Module } from '@nestjs/common';
import type { Class } from '../common/validation.js';
import { Config } from '../config/config.js';
import { Database } from './database.js';
import { Keyring, requireSecret } from './keyring.js';
import { StoredSettings } from './stored-settings.js';
import { TaskIds } from './task-ids.js';

@Module({})
export class DatabaseModule {
  static forRoot(entities: Class[]): DynamicModule {
    const useFactory = (config: Config) => {
      requireSecret(config);
      return Database.open(config.databaseUrl, entities, config);
    };
    const openKeyring = (config: Config) => Keyring.open(config.secret, config.databaseUrl);
    return {
      module: DatabaseModule,
      global: true,
      providers: [
        { provide: Database, inject: [Config], useFactory },
        { provide: Keyring, inject: [Config, Database], useFactory: openKeyring },
        { provide: TaskIds, inject: [Database], useFactory: (database: Database) => TaskIds.open(database) },
        StoredSettings,
      ],
      exports: [Database, Keyring, TaskIds, StoredSettings],
    };
  }
}
