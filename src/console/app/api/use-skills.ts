import type { Paged, Skill } from './types.js';
import { type Query, useQuery } from './use-query.js';

export function useSkills(): Query<Paged<'skills', Skill>> {
  return useQuery('api/admin/server/skills?limit=500');
}
