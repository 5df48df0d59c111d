import type { TaskCost, TaskRow } from '../api/types.js';
import { duration, usd } from '../format.js';

export const OPEN_STATES = ['submitted', 'working', 'input-required', 'auth-required'];
export const STATES = [...OPEN_STATES, 'completed', 'failed', 'cancelled'];

export function shortId(id: string): string {
  return id.slice(0, 8);
}

export function timeTaken({ createdAt, completedAt }: Pick<TaskRow, 'createdAt' | 'completedAt'>): string {
  return duration((completedAt === null ? Date.now() : Date.parse(completedAt)) - Date.parse(createdAt));
}

export function modelOf(billing: TaskCost | undefined): string {
  return billing ? (billing.model ?? 'Several') : '–';
}

export function billed(billing: TaskCost | undefined): string {
  if (!billing) return '–';
  const { cost, calls, unpricedCalls } = billing;
  if (unpricedCalls === calls) return usd(null);
  return unpricedCalls > 0 ? `At least ${usd(cost)}` : usd(cost);
}
