import { checkerFor } from './class-checker.js';
import { invalidParams } from './errors.js';
import { isJsonObject } from './json.js';
import { type Class, fieldPath } from './validation.js';

/**
 * Makes a function that copies a class's fields out of raw JSON and validates them. Nothing is coerced, other
 * fields are ignored, and null counts as absent. As in ProtoJSON, `taskId` may also be written `task_id`.
 */
export function reader<T extends object>(type: Class<T>): (raw: unknown, path: string) => T {
  const aliasOf = (name: string) => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  const names = new Map(Object.keys(new type()).flatMap((name) => [[aliasOf(name), name] as const, [name, name]]));
  const check = checkerFor(type);
  return (raw, path) => {
    if (!isJsonObject(raw)) throw invalidParams(path, raw === undefined ? 'is required' : 'must be an object');
    const instance = new type();
    for (const key in raw) {
      const name = names.get(key);
      const value = name === undefined || name === key ? raw[key] : (raw[name] ?? raw[key]);
      if (name !== undefined && value !== undefined && value !== null)
        (instance as Record<string, unknown>)[name] = value;
    }
    const first = check(instance, path);
    if (first) throw invalidParams(first.field, first.problem);
    return instance;
  };
}

export function readEach<T>(items: unknown[], path: string, read: (raw: unknown, path: string) => T): T[] {
  return items.map((item, index) => read(item, fieldPath(path, String(index))));
}
