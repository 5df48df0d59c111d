import { isUtf8 } from 'node:buffer';
import { existsSync, readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { messageOf, StartupError } from '../common/errors.js';
import { type Config, resolveConfig } from './config.js';
import { readVariable, type Variables } from './environment.js';
import { parseSettings } from './yaml-settings.js';

const DEFAULT_FILE = 'signalbox.yaml';

/** Reads the file that `SIGNALBOX_CONFIG` names, or `signalbox.yaml` if there is one. */
export function loadConfig(variables: Variables): Config {
  const path = readVariable(variables, 'SIGNALBOX_CONFIG') ?? (existsSync(DEFAULT_FILE) ? DEFAULT_FILE : undefined);
  if (path === undefined) return resolveConfig({}, variables);
  const config = resolveConfig(readYaml(path), variables);
  config.skills = config.skills.map((module) => (module.startsWith('.') ? resolve(dirname(path), module) : module));
  if (config.tls)
    config.tls = { cert: resolve(dirname(path), config.tls.cert), key: resolve(dirname(path), config.tls.key) };
  return config;
}

function readYaml(path: string): unknown {
  try {
    const bytes = readFileSync(path);
    if (!isUtf8(bytes)) throw new Error('it is in another encoding, such as UTF-16; save it as UTF-8');
    return parseSettings(new TextDecoder().decode(bytes));
  } catch (error) {
    throw new StartupError(`Cannot read the configuration file ${path}: ${messageOf(error)}`);
  }
}
