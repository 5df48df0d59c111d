import { randomUUID } from 'node:crypto';
import type { Tool } from '@modelcontextprotocol/sdk/types.js';
import { invalidParams } from '../common/errors.js';
import { jsonSchemaOf } from '../common/json-schema.js';
import { isJsonObject, type JsonObject } from '../common/json.js';
import { reader } from '../common/read-fields.js';
import { Optional } from '../common/validation.js';
import * as rules from '../rpc/dialects/rules.js';
import { accepts } from '../skills/media-types.js';
import type { Part } from '../skills/message.js';
import type { RegisteredSkill } from '../skills/registered-skill.js';
import type { SendRequest } from '../tasks/send-request.js';

/** Models often fill an optional field with an empty string. */
class Thread {
  @Optional(rules.idOrEmpty) taskId?: string;
  @Optional(rules.idOrEmpty) contextId?: string;
}

const readThread = reader(Thread);

const THREAD = {
  task_id: { type: 'string', description: 'Only to answer a question: the task_id of the result that asked it.' },
  context_id: { type: 'string', description: "To go on with a conversation: an earlier result's context_id." },
};

export function toolOf(skill: RegisteredSkill): Tool {
  const { id, name, description, examples, options } = skill.definition;
  const { properties, required = [] } = (options ? jsonSchemaOf(options) : {}) as Partial<Tool['inputSchema']>;
  const message = takesOnlyData(skill)
    ? { type: 'object', description: 'The data to work on.' }
    : { type: 'string', description: 'What to ask, or the answer to a question.', examples };
  return {
    name: id,
    title: name,
    description,
    inputSchema: {
      type: 'object',
      properties: { ...properties, message, ...THREAD },
      required: [...new Set(['message', ...required])],
    },
  };
}

/** Reads a call of that tool. Whatever is not the message or its thread is metadata, which holds the options. */
export function sendOf(skill: RegisteredSkill, { message, task_id, context_id, ...metadata }: JsonObject): SendRequest {
  const parts = [partOf(skill, message)];
  const { taskId, contextId } = readThread({ task_id, context_id }, '');
  return {
    messages: [{ messageId: randomUUID(), role: 'user', parts }],
    skill: skill.id,
    metadata,
    taskId: taskId || undefined,
    contextId: contextId || undefined,
  };
}

/** The engine names a field by its place in an A2A send, and here each is an argument. */
export function inArgumentTerms(text: string): string {
  return text.replace(/params\.(metadata|message)\./g, '').replace(/^(Invalid params: (?:task|context))Id\b/, '$1_id');
}

function partOf(skill: RegisteredSkill, message: unknown): Part {
  if (takesOnlyData(skill)) {
    if (isJsonObject(message)) return { kind: 'data', data: message };
    throw invalidParams('message', 'must be an object');
  }
  if (typeof message === 'string') return { kind: 'text', text: message };
  throw invalidParams('message', message === undefined ? 'is required' : 'must be a string');
}

function takesOnlyData({ inputModes }: RegisteredSkill): boolean {
  return !accepts(inputModes, 'text/plain') && accepts(inputModes, 'application/json');
}
