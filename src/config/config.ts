import { plainToInstance } from 'class-transformer';
import { StartupError } from '../common/errors.js';
import { isJsonObject } from '../common/json.js';
import { type Class, fieldPath, type Problem, problemsOf } from '../common/validation.js';
import { KeySettings } from './access-settings.js';
import { Environment, readVariable, type Variables } from './environment.js';
import { withPresets } from './preset-providers.js';
import { proxyIn, type ProxySettings } from './proxy.js';
import { Settings } from './settings.js';
import { type TraceExport, traceExportIn } from './trace-export.js';

/** Everything that the file and the environment say, checked. Inject it by this class. */
export class Config extends Settings {
  port!: number;
  /** Unset, there is no gRPC. 0 picks a free port. */
  grpcPort?: number;
  grpcPublicAddress?: string;
  host!: string;
  /** Without a trailing slash. */
  publicUrl?: string;
  databaseUrl!: string;
  logLevel!: string;
  secret?: string;
  environmentKeys!: KeySettings[];
  proxy?: ProxySettings;
  traceExport?: TraceExport;
  /** Unset, nothing is delegated to Conductor. The URL has no trailing slash. */
  conductorHub?: { url: string; token?: string; orchestratorToken?: string };
}

/** Checks settings in the shape of the configuration file, and reports all that is wrong with them at once. */
export function resolveConfig(rawSettings: unknown, variables: Variables): Config {
  const problems: Problem[] = [];
  const expanded = expand(rawSettings ?? {}, '', variables, problems);
  if (isJsonObject(expanded)) expanded.providers = withPresets(expanded.providers, variables, problems);
  else problems.push({ field: 'The top level', problem: 'must be a map of settings' });
  const proxy = proxyIn(variables, problems);
  stopOn(problems);

  const given = Object.keys(new Environment()).map((name) => [name, readVariable(variables, name)]);
  const environment = build(Environment, Object.fromEntries(given), problems);
  const settings = build(Settings, expanded, problems);
  stopOn(problems);

  const config = Object.assign(new Config(), settings, {
    port: environment.PORT,
    grpcPort: environment.GRPC_PORT,
    grpcPublicAddress: environment.GRPC_PUBLIC_ADDRESS,
    host: environment.HOST,
    publicUrl: environment.PUBLIC_URL?.replace(/\/+$/, ''),
    databaseUrl: environment.DATABASE_URL,
    secret: environment.SIGNALBOX_SECRET,
    logLevel: environment.LOG_LEVEL,
    environmentKeys: keysIn(environment),
    proxy,
    traceExport: traceExportIn(variables),
    conductorHub: hubIn(environment),
  });
  stopOn(repeatsIn(config));
  return config;
}

function build<T extends object>(type: Class<T>, plain: unknown, problems: Problem[]): T {
  const instance = plainToInstance(type, plain, { exposeUnsetFields: false });
  problems.push(...problemsOf(instance, '', { whitelist: true, forbidNonWhitelisted: true }));
  return instance;
}

function stopOn(problems: Problem[]): void {
  if (problems.length === 0) return;
  const lines = problems.map(({ field, problem }) => `\n  ${field} ${problem}`);
  throw new StartupError(`The configuration is not valid:${lines.join('')}`);
}

/** Fills in `${VARIABLE}` after parsing, so that a value can never change the file's structure. */
function expand(value: unknown, path: string, variables: Variables, problems: Problem[]): unknown {
  if (typeof value === 'string') {
    const text = value.trim();
    // Taken as written, `$TEAM_KEY` would be a key that anyone can guess.
    if (/^\$[A-Z_][A-Z\d_]*$|\$\{(?!\w+(:-[^}]*)?\})/.test(text)) {
      problems.push({ field: path, problem: 'looks like a variable; write it as ${NAME} or ${NAME:-default}' });
    }
    return text.replace(/\$\{(\w+)(?::-([^}]*))?\}/g, (whole, name: string, fallback: string | undefined) => {
      const found = readVariable(variables, name) ?? fallback;
      if (found === undefined) problems.push({ field: path, problem: `uses ${whole}, which is not set; set it` });
      return found ?? '';
    });
  }
  if (Array.isArray(value)) return value.map((item, index) => expand(item, `${path}[${index}]`, variables, problems));
  if (!isJsonObject(value)) return value;
  // class-transformer would take it for the object's class.
  if (Object.hasOwn(value, 'constructor'))
    problems.push({ field: fieldPath(path, 'constructor'), problem: 'is not known' });
  // YAML reads a name with nothing after it as null.
  const entries = Object.entries(value).filter(([, item]) => item !== null && item !== undefined);
  return Object.fromEntries(
    entries.map(([key, item]) => [key, expand(item, fieldPath(path, key), variables, problems)]),
  );
}

function keysIn(environment: Environment): KeySettings[] {
  const secrets = [
    ['agent', environment.SIGNALBOX_API_KEY ?? environment.OMNIROUTE_API_KEY],
    ['admin', environment.SIGNALBOX_ADMIN_KEY],
  ] as const;
  return secrets.flatMap(([role, secret]) =>
    secret === undefined ? [] : [Object.assign(new KeySettings(), { id: role, role, secret })],
  );
}

function hubIn(environment: Environment): Config['conductorHub'] {
  const { CONDUCTOR_HUB_URL: url, CONDUCTOR_HUB_TOKEN: token, CONDUCTOR_ORCHESTRATOR_TOKEN: preferred } = environment;
  return url === undefined ? undefined : { url: url.replace(/\/+$/, ''), token, orchestratorToken: preferred ?? token };
}

function repeatsIn(config: Config): Problem[] {
  const ids = (path: string, items: { id: string }[]) =>
    repeats(items.map(({ id }, index) => [`${path}[${index}].id`, id]));
  return [
    ...ids('providers', config.providers),
    ...config.providers.flatMap(({ models }, index) => ids(`providers[${index}].models`, models)),
    ...ids('combos', config.combos),
    ...ids('keys', config.keys),
    ...ids('issuers', config.issuers),
    ...ids('agents', config.agents),
    ...repeats([
      ...config.environmentKeys.map(({ id, secret }) => [`the ${id} key in the environment`, secret] as const),
      ...config.keys.map(({ secret }, index) => [`keys[${index}].secret`, secret] as const),
    ]),
  ];
}

function repeats(values: (readonly [field: string, value: string])[]): Problem[] {
  const firstUse = new Map<string, string>();
  return values.flatMap(([field, value]) => {
    const first = firstUse.get(value);
    if (first !== undefined) return [{ field, problem: `is the same as ${first}; give each its own` }];
    firstUse.set(value, field);
    return [];
  });
}
