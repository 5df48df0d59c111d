import { fileURLToPath } from 'node:url';
import { askForInput, complete, Skill } from '../../src/index.js';
import { Parent } from '../agents/parent-skill.js';
import { rest } from '../admin/helpers.js';
import { Agent } from '../support/agent.js';

/** A folder for each version, with a database that it wrote and what it answered from it. */
export const SAMPLES = fileURLToPath(new URL('samples', import.meta.url));

export const CENTURY = '36500d';

/** A `GET` and its path, or a JSON-RPC method and its params. */
export interface Question {
  key: string;
  ask: string;
  params?: object;
}

export async function answerTo(url: string, { key, ask, params }: Question) {
  if (params) return new Agent(url, key).result(ask, params);
  const { status, body } = await rest(url, key)(ask);
  if (status !== 200) throw new Error(`${ask} failed: ${JSON.stringify(body)}`);
  return body;
}

@Skill({ id: 'remember', name: 'Remember', description: 'Asks once, then repeats what it was first told' })
class Remember {
  async run({ text }, task) {
    if (task.resumed) {
      task.emitText(`${task.checkpoint.first}, then ${text}`);
      return complete();
    }
    await task.saveCheckpoint({ first: text });
    task.emitData({ asked: true }, { artifactId: 'note' });
    return askForInput('And then?');
  }
}

export const skills = [Remember, Parent];
