import { usdBudget } from '../common/money.js';
import { MINUTE } from '../common/time-units.js';
import { httpUrl, integer, list, Optional, Required, type Rule, text } from '../common/validation.js';
import { credential, Duration, identifier, Unquoted } from './fields.js';
import { headerMap } from './provider-settings.js';

const plainUrl: Rule = {
  test: (value) => {
    if (!httpUrl.test(value)) return false;
    const { origin, pathname, href } = new URL(value as string);
    return href === origin + pathname;
  },
  expected: `${httpUrl.expected} with no login or query (put credentials in apiKey or headers)`,
};

/** Another A2A agent, which is offered as a skill. */
export class AgentSettings {
  @Required(identifier) id!: string;
  /** The agent's base URL, or that of its card if it ends in `.json`. */
  @Required(plainUrl) url!: string;
  @Optional(credential) apiKey?: string;
  @Optional(headerMap) headers?: Record<string, string>;
  /** Sent as `metadata.skill`. */
  @Optional(text(100)) skill?: string;

  @Optional(text(200)) name?: string;
  @Optional(text(2000)) description?: string;
  @Optional(list(0, 100, text(100))) tags: string[] = ['agent'];

  /** The most USD that one turn is allowed. */
  @Unquoted() @Optional(usdBudget) budget?: number;
  @Unquoted() @Optional(integer(1, 100)) maxHops = 4;
  /** For a whole turn. */
  @Duration() timeout = 60 * MINUTE;
  /** For reading its card or a task, and for a cancel. */
  @Duration() requestTimeout = 30_000;
}
