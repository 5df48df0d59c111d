import { type BeforeApplicationShutdown, Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { messageOf } from '../../common/errors.js';
import { Config } from '../../config/config.js';
import { RegisteredSkill } from '../../skills/registered-skill.js';
import { type SkillFamily, SkillRegistry } from '../../skills/skill-registry.js';
import { Log } from '../../telemetry/log.js';
import { Delegator } from './delegator.js';
import { CONDUCTOR, definitionOf, skillIdsOf, specialtyOf } from './fleet-skills.js';
import { HubClient } from './hub-client.js';
import { keepTrying, pause } from './keep-trying.js';
import type { Runner } from './protocol.js';

/** The skills of the hub's runners, as last heard. Each node asks for itself, and no request waits for that. */
@Injectable()
export class Fleet implements SkillFamily, OnApplicationBootstrap, BeforeApplicationShutdown {
  readonly id = CONDUCTOR;
  offered: RegisteredSkill[] = [];
  /** The hub has listed its runners since the start. */
  known = false;
  private readonly stopped = new AbortController();

  constructor(
    private readonly hub: HubClient,
    private readonly delegator: Delegator,
    private readonly config: Config,
    private readonly log: Log,
    registry: SkillRegistry,
  ) {
    if (!config.conductorHub) return;
    this.offer([]);
    registry.addFamily(this);
  }

  named(id: string): RegisteredSkill | undefined {
    return specialtyOf(id) && this.skillFor(id, []);
  }

  onApplicationBootstrap(): void {
    if (!this.config.conductorHub) return;
    const { retry, refresh } = this.config.conductor;
    const { signal } = this.stopped;
    const ask = async (succeeded: () => void) => {
      this.offer(await this.hub.runners(signal));
      this.known = true;
      succeeded();
      await pause(Math.max(0, refresh - retry), signal);
    };
    void keepTrying(retry, signal, ask, (error) =>
      this.log.throttledError('The Conductor fleet could not be listed', { error: messageOf(error) }),
    );
  }

  beforeApplicationShutdown(): void {
    this.stopped.abort();
  }

  private offer(runners: Runner[]): void {
    this.offered = skillIdsOf(runners).map((id) => this.skillFor(id, runners));
  }

  private skillFor(id: string, runners: Runner[]): RegisteredSkill {
    return new RegisteredSkill(definitionOf(id, runners), this.delegator.handlerFor(id));
  }
}
