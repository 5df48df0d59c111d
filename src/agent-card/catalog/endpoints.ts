import { posix } from 'node:path';
import { RequestMethod, type Type } from '@nestjs/common';
import { METHOD_METADATA, PATH_METADATA } from '@nestjs/common/constants.js';
import { MetadataScanner } from '@nestjs/core';

/** A path has its parameters in braces, as in `/tasks/{id}`. */
export function routesIn(controller: Type): { method: string; path: string; name: string; handler: object }[] {
  const handlers = controller.prototype as Record<string, object>;
  return new MetadataScanner().getAllMethodNames(handlers).flatMap((name) => {
    const handler = handlers[name] as object;
    const method = Reflect.getMetadata(METHOD_METADATA, handler) as RequestMethod | undefined;
    if (method === undefined) return [];
    return pathsOf(controller)
      .flatMap((prefix) => pathsOf(handler).map((path) => posix.resolve('/', posix.join(prefix, path))))
      .map((path) => ({ method: RequestMethod[method], path: path.replace(/:(\w+)/g, '{$1}'), name, handler }));
  });
}

function pathsOf(target: object): string[] {
  return [Reflect.getMetadata(PATH_METADATA, target) as string | string[]].flat();
}
