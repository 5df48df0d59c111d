/** A prompt spells out the answer it wants, so the provider and the caller derive the same text from it alone. */
export interface AnswerShape {
  chunks: number;
  chunkDelayMs?: number;
  /** Each chunk is padded to this length. */
  chunkLength?: number;
  /** How many earlier turns the provider must be told of. */
  earlierTurns?: number;
  /** The prompt is filled up to this length, which the provider checks. */
  promptLength?: number;
  /**
   * `stamped` follows each chunk with `@`, the time at which it was sent, and `;`. `endless` leaves the call open after
   * the last.
   */
  manner?: 'stamped' | 'endless';
}

const PROMPT = /^(?<tag>[0-9a-f]{8})\S*: answer (?<shape>\{.*?\})\./;

const WORDS = 'the a signal "junction" train\n points of naïve platform 07:45 → to and line, timetable.'.split(' ');
let prose = '';

export function promptFor(uuid: string, shape: AnswerShape): string {
  const request = `${uuid}: answer ${JSON.stringify(shape)}.`;
  const missing = (shape.promptLength ?? 0) - request.length;
  while (prose.length < missing) prose += ` ${WORDS[Math.floor(Math.random() * WORDS.length)]}`;
  return missing > 0 ? request + prose.slice(0, missing) : request;
}

export function answerTo(prompt: string): { shape: AnswerShape; chunks: string[] } {
  const asked = PROMPT.exec(prompt)?.groups;
  const shape: AnswerShape | undefined = asked && JSON.parse(asked.shape!);
  if (!shape || prompt.length !== (shape.promptLength ?? prompt.length))
    throw new Error(`The prompt did not reach the provider as sent: ${prompt.slice(0, 200)}`);
  const chunks: string[] = [];
  for (let index = 0; index < shape.chunks; index++)
    chunks.push(`${asked!.tag}.${index} `.padEnd(shape.chunkLength ?? 0, '.'));
  return { shape, chunks };
}
