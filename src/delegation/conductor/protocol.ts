import { excerpt } from '../../common/errors.js';
import { isJsonObject, type JsonObject } from '../../common/json.js';
import type { Secrets } from '../../config/secrets.js';

const END_STATES = ['completed', 'failed', 'canceled'] as const;

export type JobState = 'submitted' | 'working' | (typeof END_STATES)[number];

/** Named as they show in a task's `metadata.conductor`. */
export interface JobDetails {
  mode?: string;
  from?: string;
  runner?: string;
  input_required?: boolean;
  summary?: string;
  branch?: string;
  error?: string;
}

/** Something that the hub said of a job. */
export interface JobNews {
  id: string;
  state: JobState;
  details: JobDetails;
  /** The number of the event that said it, if the hub's ids are numbers. */
  event?: number;
  /** By the hub's clock. */
  at?: number;
}

export interface HubEvent {
  cursor: string;
  /** Absent for an event that is not about a job's state. */
  news?: JobNews;
}

export interface JobOrder {
  repo: { url: string; base_ref: string };
  spec: { prompt: string };
  mode: string;
  requirements?: { cli?: string; model?: string };
}

export interface Runner {
  clis: { profile: string; models: string[] }[];
  skills: string[];
}

const LONGEST_NAME = 500;
const LONGEST_REPORT = 65_536;

const STATE_AFTER = new Map<unknown, JobState>([
  ['task.created', 'submitted'],
  ['task.scheduled', 'working'],
  ['task.input_required', 'working'],
  ['task.completed', 'completed'],
  ['task.failed', 'failed'],
  ['task.canceled', 'canceled'],
]);

export function hasEnded(state: JobState): boolean {
  return END_STATES.some((end) => end === state);
}

/** An id goes into paths, where dots alone would mean another route. */
export function idIn(value: unknown): string | undefined {
  return typeof value === 'string' && /^(?!\.+$)[\x21-\x7e]{1,200}$/.test(value) ? value : undefined;
}

/** Gives an empty object for text that is not a JSON object. */
export function objectIn(json: string): JsonObject {
  try {
    return fieldsOf(JSON.parse(json));
  } catch {
    return {};
  }
}

/** Undefined for a malformed event. */
export function readEvent(data: string, secrets: Secrets): HubEvent | undefined {
  const { id: eventId, type, ts, payload } = objectIn(data);
  const cursor = idIn(eventId);
  if (cursor === undefined) return undefined;
  const fields = fieldsOf(payload);
  const [id, state] = [idIn(fields.task_id), STATE_AFTER.get(type)];
  if (id === undefined || state === undefined) return { cursor };
  const details = {
    mode: textIn(fields.mode),
    from: textIn(fields.from),
    runner: textIn(fields.runner_id),
    input_required: type === 'task.input_required' || undefined,
    ...manifestIn(fields, secrets),
  };
  const event = /^\d{1,15}$/.test(cursor) ? Number(cursor) : undefined;
  return { cursor, news: { id, state, details, event, at: Date.parse(textIn(ts) ?? '') || undefined } };
}

/** How a job's record says that it ended. Undefined while it goes on. */
export function readEnding(id: string, record: JsonObject, secrets: Secrets): JobNews | undefined {
  const state = END_STATES.find((end) => end === record.status);
  return state && { id, state, details: manifestIn(record, secrets) };
}

/** Only the runners that are online. */
export function readRunners(list: unknown[]): Runner[] {
  const online = list.filter(isJsonObject).filter((runner) => runner.online !== false);
  return online.map(({ capabilities }) => {
    const { clis, skills } = fieldsOf(capabilities);
    return {
      clis: itemsOf(clis).flatMap((cli) => {
        const profile = textIn(fieldsOf(cli).profile);
        const models = itemsOf(fieldsOf(cli).models).flatMap((model) => textIn(fieldsOf(model).id) ?? []);
        return profile === undefined ? [] : { profile, models };
      }),
      skills: itemsOf(skills).flatMap((name) => textIn(name) ?? []),
    };
  });
}

/** A runner's report may quote its environment, which holds the hub's token. */
function manifestIn({ manifest }: JsonObject, secrets: Secrets): JobDetails {
  const { summary, branch, error } = fieldsOf(manifest);
  const report = (text: unknown) => textIn(typeof text === 'string' && secrets.redact(text), LONGEST_REPORT);
  return { summary: report(summary), branch: textIn(branch), error: report(error) };
}

function textIn(value: unknown, length = LONGEST_NAME): string | undefined {
  return typeof value === 'string' && value !== '' ? excerpt(value, length) : undefined;
}

function fieldsOf(value: unknown): JsonObject {
  return isJsonObject(value) ? value : {};
}

function itemsOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}
