import { SetMetadata, type Type } from '@nestjs/common';
import type { DiscoveryService } from '@nestjs/core';

export interface ApiAreaDefinition {
  id: string;
  name: string;
  description: string;
}

const API_AREA = 'signalbox:api-area';

/** Lists a controller's routes in the public catalog. Unmarked ones, such as a host application's, stay out of it. */
export function ApiArea(definition: ApiAreaDefinition): ClassDecorator {
  return SetMetadata(API_AREA, definition);
}

export function controllersWithArea(discovery: DiscoveryService): { controller: Type; area: ApiAreaDefinition }[] {
  return discovery.getControllers().flatMap(({ metatype }) => {
    const area = metatype && (Reflect.getMetadata(API_AREA, metatype) as ApiAreaDefinition | undefined);
    return area ? { controller: metatype as Type, area } : [];
  });
}
