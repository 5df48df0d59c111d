import { Injectable, type OnModuleInit } from '@nestjs/common';
import { In } from 'typeorm';
import { OneAtATime } from '../common/one-at-a-time.js';
import { Database } from './database.js';
import { announce } from './peers.js';
import { SettingEntity } from './setting.entity.js';
import { defineWrite, type Write } from './write.js';

interface Values {
  a2aEnabled: boolean;
  /** Set once any key has existed, so that removing the last one never reopens the server. */
  keysRequired: boolean;
}

const saveSetting = defineWrite(
  'save_setting',
  { name: 'text', value: 'json' },
  {
    sql: `INSERT INTO settings (name, value) VALUES (:name, :value)
      ON CONFLICT (name) DO UPDATE SET value = excluded.value`,
  },
  ...announce('settings'),
);

/** The settings that change while the server runs. */
@Injectable()
export class StoredSettings implements OnModuleInit {
  private readonly values: Values = { a2aEnabled: true, keysRequired: false };
  /** So that a slow read cannot undo a later change. */
  private readonly turns = new OneAtATime();

  constructor(private readonly database: Database) {}

  onModuleInit(): Promise<void> {
    return this.load();
  }

  load(): Promise<void> {
    return this.turns.run(async () => {
      const rows = await this.database.reader.manager.findBy(SettingEntity, { name: In(Object.keys(this.values)) });
      Object.assign(this.values, Object.fromEntries(rows.map(({ name, value }) => [name, value])));
    });
  }

  get<Name extends keyof Values>(name: Name): Values[Name] {
    return this.values[name];
  }

  /** The writes `along` are stored with it, or not at all. */
  set<Name extends keyof Values>(name: Name, value: Values[Name], along: readonly Write[] = []): Promise<void> {
    return this.turns.run(async () => {
      await this.database.commit([saveSetting({ name, value: JSON.stringify(value) }), ...along]);
      this.values[name] = value;
    });
  }
}
