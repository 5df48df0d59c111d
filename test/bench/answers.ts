/** A prompt spells out the answer it wants, so the provider and the caller derive the same text from it alone. */
export interface AnswerShape {
  chunks: number;
  chunkDelayMs?: number;
  /** Each chunk is followed by `@`, the time at which it was sent, and `;`. */
  stamped?: boolean;
}

const PROMPT =
  /^(?<tag>[0-9a-f]{8})\S*: answer in (?<chunks>\d+) chunks, (?<delay>\d+) ms apart(?<stamped>, stamped)?\.$/;

export function promptFor(uuid: string, { chunks, chunkDelayMs = 0, stamped }: AnswerShape): string {
  return `${uuid}: answer in ${chunks} chunks, ${chunkDelayMs} ms apart${stamped ? ', stamped' : ''}.`;
}

export function answerTo(prompt: string): { chunks: string[]; chunkDelayMs: number; stamped: boolean } {
  const asked = PROMPT.exec(prompt)?.groups;
  if (!asked) throw new Error(`The prompt did not reach the provider as sent: ${prompt}`);
  const count = Number(asked.chunks);
  const chunks: string[] = [];
  for (let index = 0; index < count; index++) chunks.push(`${asked.tag}.${index} `);
  return { chunks, chunkDelayMs: Number(asked.delay), stamped: Boolean(asked.stamped) };
}
