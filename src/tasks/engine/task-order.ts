import { randomUUID } from 'node:crypto';
import { auditEntry } from '../../database/audit-entry.js';
import type { Part } from '../../skills/message.js';
import type { TaskInput } from '../task-event.js';
import { canMove, isActive, type TaskState } from '../task-state.js';
import { agentMessage } from './skill-run.js';
import type { TaskJournal } from './task-journal.js';
import type { TaskRunner } from './task-runner.js';

export interface MoveOrder {
  type: 'move';
  /** The event that carries the order out names it, so it is carried out once. */
  id: string;
  state: TaskState;
  said: string;
  /** Each becomes an artifact. */
  parts: Part[];
  /** Who gave it, if that was an admin, and what the audit log calls it. */
  audit?: { admin: string; action: 'task.cancel' | 'task.update' };
}

/** A message for a task that is working. */
export interface MessageOrder {
  type: 'message';
  id: string;
  input: TaskInput;
}

/** A change to a task from outside its skill. It is plain data, so that it can be passed to another node. */
export type Order = MoveOrder | MessageOrder;

/** The place in the log of the event that carried the order out, or -1. */
export function placeOfOrder({ events }: TaskJournal, id: string): number {
  return events.findLastIndex((event) => event.type !== 'chunk' && event.order === id);
}

/** Says whether the task's state allows it. Only a message can set a task working. */
export function carryOut(order: Order, journal: TaskJournal, runner: TaskRunner): boolean {
  const from = journal.state;
  if (placeOfOrder(journal, order.id) !== -1) return true;
  if (order.type === 'message') {
    if (isActive(from)) journal.addMessage(order.input, order.id);
    return isActive(from);
  }
  const { id, state, said, parts, audit } = order;
  if (!canMove(from, state) || (state === 'working' && from !== 'working')) return false;
  const { id: taskId, owner } = journal.record;
  if (audit && audit.admin !== owner) {
    const details = audit.action === 'task.update' ? { owner, from, to: state } : { owner };
    journal.addWrites([auditEntry(audit.admin, audit.action, taskId, details)]);
  }
  for (const part of parts) journal.addChunk({ artifactId: randomUUID(), part, append: false, last: true });
  if (state === 'working') journal.move(state, { message: agentMessage([{ kind: 'text', text: said }]), order: id });
  else runner.stop(journal, state, said, id);
  return true;
}
