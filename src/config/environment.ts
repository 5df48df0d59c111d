import { httpUrl, integer, matching, oneOf, Optional, type Rule, text } from '../common/validation.js';
import { credential, Unquoted } from './fields.js';

export type Variables = Record<string, string | undefined>;

/** It is printed in cards or logs, and paths are added to its end. */
const baseUrl: Rule = {
  test: (value) => httpUrl.test(value) && !/[?#]|^\w+:\/\/[^/]*@/.test(value as string),
  expected: `${httpUrl.expected} with no user, password, query or fragment`,
};

export class Environment {
  @Unquoted() @Optional(integer(0, 65_535)) PORT = 20128;
  @Unquoted() @Optional(integer(0, 65_535)) GRPC_PORT?: number;
  @Optional(matching(/^([\w.-]+|\[[\da-f:.]+\]):\d+$/i, 'a host:port, such as grpc.example.com:443'))
  GRPC_PUBLIC_ADDRESS?: string;
  @Optional(text(255)) HOST = '127.0.0.1';
  @Optional(baseUrl) PUBLIC_URL?: string;
  @Optional(
    matching(
      /^sqlite:(?!:memory:).|^postgres(ql)?:\/\//,
      'sqlite: followed by the path of a file, such as sqlite:data/signalbox.sqlite, or a postgres:// URL',
    ),
  )
  DATABASE_URL = 'sqlite:data/signalbox.sqlite';
  @Optional(oneOf(['trace', 'debug', 'info', 'warn', 'error', 'silent'])) LOG_LEVEL = 'info';
  @Optional(text(4096, 16)) SIGNALBOX_SECRET?: string;
  @Optional(credential) SIGNALBOX_API_KEY?: string;
  @Optional(credential) OMNIROUTE_API_KEY?: string;
  @Optional(credential) SIGNALBOX_ADMIN_KEY?: string;
  @Optional(baseUrl) CONDUCTOR_HUB_URL?: string;
  @Optional(credential) CONDUCTOR_HUB_TOKEN?: string;
  @Optional(credential) CONDUCTOR_ORCHESTRATOR_TOKEN?: string;
}

/**
 * Deployment tools pass an unset variable as an empty one, and secret files end in a newline. Docker's `--env-file`
 * and Windows' `set` keep the quotes around a value.
 */
export function readVariable(variables: Variables, name: string): string | undefined {
  const value = variables[name]?.trim().replace(/^(["'])([^"']*)\1$/, '$2');
  return value === '' ? undefined : value;
}
