import { sortKeys } from '../../common/json.js';
import type { Artifact, Part } from '../../skills/message.js';
import type { SkillContext } from '../../skills/skill.js';
import { continuesText } from '../../tasks/task-event.js';

/** Emits an agent's chunk as the task's own. */
export function relayChunk(task: SkillContext, { parts, ...artifact }: Artifact, append: boolean, last: boolean): void {
  if (parts.length === 0 && last) task.emitText('', { ...artifact, append, last });
  // An empty text is not emitted, so it cannot be the part that replaces the artifact.
  const shown = parts.filter((part) => last || part.kind !== 'text' || part.text !== '');
  shown.forEach((part, index) => {
    const options = {
      ...artifact,
      mediaType: part.mediaType,
      append: append || index > 0,
      last: last && index === shown.length - 1,
    };
    if (part.kind === 'text') task.emitText(part.text, options);
    else if (part.kind === 'data') task.emitData(part.data, options);
    else task.emitFile(part, options);
  });
}

/** Emits what the task's log lacks of the agent's artifacts. One that differs from the log's is replaced. */
export function catchUp(task: SkillContext, artifacts: Artifact[]): void {
  if (artifacts.length === 0) return;
  const logged = new Map(task.artifacts.map(({ artifactId, parts }) => [artifactId, parts]));
  for (const artifact of artifacts) {
    const had = logged.get(artifact.artifactId);
    const whole = joined(artifact.parts);
    const rest = had && partsAfter(joined(had), whole);
    relayChunk(task, { ...artifact, parts: rest ?? whole }, rest !== undefined, false);
  }
}

/** One agent keeps each chunk as a part, and another joins them. */
function joined(parts: readonly Part[]): Part[] {
  const result: Part[] = [];
  for (const part of parts) {
    const tail = result.at(-1);
    if (tail?.kind === 'text' && part.kind === 'text' && continuesText(tail, part)) tail.text += part.text;
    else if (part.kind !== 'text' || part.text !== '') result.push({ ...part });
  }
  return result;
}

/** Undefined unless `whole` begins with `start`. */
function partsAfter(start: Part[], whole: Part[]): Part[] | undefined {
  const rest = whole.slice(start.length);
  for (const [index, had] of start.entries()) {
    const part = whole[index];
    if (JSON.stringify(had, sortKeys) === JSON.stringify(part, sortKeys)) continue;
    if (index < start.length - 1 || had.kind !== 'text' || part?.kind !== 'text') return undefined;
    if (!continuesText(had, part) || !part.text.startsWith(had.text)) return undefined;
    rest.unshift({ ...part, text: part.text.slice(had.text.length) });
  }
  return rest;
}
