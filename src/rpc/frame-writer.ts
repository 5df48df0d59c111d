import { randomUUID } from 'node:crypto';
import type { ChunkEvent } from '../tasks/task-event.js';
import type { ChunkUpdate, TaskUpdate } from '../tasks/task-update.js';

interface Template {
  chunk: ChunkEvent;
  /** What stands before and after the text. Undefined if more than the text changes from frame to frame. */
  around: [string, string] | undefined;
}

/** Writes one stream's updates as JSON. Most are the same frame around a new piece of text, so that is written once. */
export class FrameWriter {
  private template: Template | undefined;

  /** `frameOf` gives undefined for an update that has nothing to show. */
  constructor(private readonly frameOf: (update: TaskUpdate) => unknown) {}

  jsonOf(update: TaskUpdate): string | undefined {
    if (update.type === 'chunk') {
      const { part, append, last } = update.chunk;
      const around = part.kind === 'text' && part.text !== '' && append && !last && this.around(update);
      if (around) return around[0] + JSON.stringify(part.text) + around[1];
    }
    return JSON.stringify(this.frameOf(update));
  }

  private around(update: ChunkUpdate): Template['around'] {
    const { chunk } = update;
    if (this.template && alike(this.template.chunk, chunk)) return this.template.around;
    const marker = randomUUID();
    const probe = { ...update, id: marker, chunk: { ...chunk, part: { ...chunk.part, text: marker } } };
    const [before = '', after, ...more] = JSON.stringify(this.frameOf(probe)).split(`"${marker}"`);
    this.template = { chunk, around: after === undefined || more.length > 0 ? undefined : [before, after] };
    return this.template.around;
  }
}

function alike(a: ChunkEvent, b: ChunkEvent): boolean {
  return (
    a.artifactId === b.artifactId &&
    a.name === b.name &&
    a.description === b.description &&
    a.part.mediaType === b.part.mediaType &&
    a.part.filename === b.part.filename &&
    a.part.metadata === b.part.metadata
  );
}
