import { randomUUID } from 'node:crypto';
import { text as readText } from 'node:stream/consumers';
import { messageOf } from '../common/errors.js';
import { isJsonObject, type JsonObject } from '../common/json.js';
import { isActive, type TaskState } from '../tasks/task-state.js';
import { CommandError, EXIT } from './exit.js';
import { ADMIN_KEY, AGENT_KEYS, Remote, type RemoteOptions } from './remote.js';
import { routeAndCost } from './route-and-cost.js';
import { columns, note, show, write } from './terminal.js';

interface SendOptions extends RemoteOptions {
  skill?: string;
  model?: string;
  combo?: string;
  budget?: number;
  maxTokens?: number;
  options?: string;
  task?: string;
  context?: string;
}

interface Content {
  parts?: { text?: string; data?: unknown; url?: string; filename?: string; mediaType?: string }[];
}

interface Standing {
  status: { state: string; message?: Content };
  metadata?: JsonObject;
}

/** What is read here of an A2A 1.0 stream's event. */
interface StreamEvent {
  task?: Standing & { id: string; contextId: string };
  message?: Content;
  statusUpdate?: Standing;
  artifactUpdate?: { artifact: Content; append?: boolean };
}

export async function send(options: SendOptions, words: string[]): Promise<void> {
  const remote = new Remote(options, [...AGENT_KEYS, ADMIN_KEY]);
  const { skill, model, combo, budget, maxTokens, task: taskId, context: contextId } = options;
  const named = Object.entries({ skill, model, combo, budget, max_tokens: maxTokens });
  const metadata = {
    ...parseOptions(options.options),
    ...Object.fromEntries(named.filter(([, value]) => value !== undefined)),
  };
  const parts = [{ text: await promptOf(words) }];
  const message = { messageId: randomUUID(), role: 'ROLE_USER', parts, taskId, contextId };

  const answer = new Answer(options);
  process.once('SIGINT', () => void cancel(remote, answer.task?.id));
  try {
    for await (const event of remote.stream('/a2a', 'SendStreamingMessage', { message, metadata })) answer.take(event);
  } catch (error) {
    throw new CommandError(messageOf(error) + whereToLook(answer.task?.id));
  } finally {
    answer.endLine();
  }
  if (answer.reply && options.json) return show(options, { message: answer.reply }, '');
  if (answer.reply) return;

  const { task, state } = answer;
  if (!task || isActive(state as TaskState))
    throw new CommandError(`The stream ended before the task did${whereToLook(task?.id)}`);
  const waiting = state.endsWith('-required');
  process.exitCode ??= state === 'completed' ? EXIT.done : waiting ? EXIT.waiting : EXIT.failed;
  if (options.json) return show(options, { task: await remote.call('/a2a', 'GetTask', { id: task.id }) }, '');
  note(columns([...routeAndCost(task.metadata), ['task', `${task.id} (${state})`], ['context', task.contextId]]));
  if (waiting) note(`Answer with: signalbox send --task ${task.id} <answer>`);
}

/** Prints a stream as it comes, and keeps the task's latest standing. */
class Answer {
  task: StreamEvent['task'];
  reply: Content | undefined;
  private midLine = false;

  constructor(private readonly options: SendOptions) {}

  get state(): string {
    return this.task?.status.state.replace('TASK_STATE_', '').replace('_', '-').toLowerCase() ?? '';
  }

  take({ task, message, statusUpdate, artifactUpdate }: StreamEvent): void {
    this.task ??= task;
    this.reply ??= message;
    if (this.task && statusUpdate) this.task = { ...this.task, ...statusUpdate };
    if (this.options.json) return;
    if (artifactUpdate) return this.print(artifactUpdate.artifact, artifactUpdate.append);
    const said = message ?? statusUpdate?.status.message;
    if (!said) return;
    if (message || /^completed$|-required$/.test(this.state)) return this.print(said);
    this.endLine();
    note(`${this.state}: ${textOf(said)}`);
  }

  endLine(): void {
    if (this.midLine) write('\n');
    this.midLine = false;
  }

  private print(content: Content, append = false): void {
    const text = textOf(content);
    if (!append || content.parts?.[0]?.text === undefined) this.endLine();
    write(text);
    if (text !== '') this.midLine = !text.endsWith('\n');
  }
}

function textOf({ parts = [] }: Content): string {
  return parts
    .map(({ text, data, url, filename, mediaType }) => {
      if (data !== undefined) return JSON.stringify(data);
      return text ?? `[file: ${url ?? filename ?? mediaType ?? 'unnamed'}]`;
    })
    .join('\n');
}

function whereToLook(id: string | undefined): string {
  return id === undefined ? '' : `\nThe task may still be running: signalbox tasks get ${id}`;
}

async function promptOf(words: string[]): Promise<string> {
  const prompt = words.length > 0 || process.stdin.isTTY ? words.join(' ') : await readText(process.stdin);
  if (prompt.trim() === '') throw new CommandError('Give a prompt, as arguments or on standard input', EXIT.usage);
  return prompt;
}

function parseOptions(json = '{}'): JsonObject {
  let options: unknown;
  try {
    options = JSON.parse(json);
  } catch (error) {
    throw new CommandError(`--options is not JSON: ${messageOf(error)}`, EXIT.usage);
  }
  if (isJsonObject(options)) return options;
  throw new CommandError('--options must be a JSON object', EXIT.usage);
}

/** In standard A2A a task outlives its stream, and would go on spending. The cancel ends the stream. */
async function cancel(remote: Remote, id: string | undefined): Promise<void> {
  if (id === undefined) process.exit(EXIT.interrupted);
  process.exitCode = EXIT.interrupted;
  await remote.call('/a2a', 'CancelTask', { id }).catch((error: unknown) => note(messageOf(error)));
}
