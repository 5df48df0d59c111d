/** How vendors word a cap that is too high, each with what to add to its figure to get the highest that is taken. */
const WORDINGS: readonly [RegExp, number][] = [
  [/max_tokens: \d+ > (\d+)/, 0], // Anthropic
  [/supports at most (\d+) (?:completion|output) tokens/, 0], // OpenAI
  [/range of max_tokens is \[\d+, ?(\d+)]/, 0], // DeepSeek
  [/max_(?:completion_)?tokens\W{0,2} must be (?:less than or equal to|at most|<=) `?(\d+)(?![\d,]\d)/, 0], // Groq
  [/maxOutputTokens value of .{0,80} to (\d+) \(exclusive\)/, -1], // Gemini
];

/** The model's own maximum, if this error names it. Room left in the context window is not that: it varies by call. */
export function outputLimitIn(errorText: string): { limit: number; phrase: string } | undefined {
  for (const [wording, offset] of WORDINGS) {
    const [phrase = '', figure] = wording.exec(errorText) ?? [];
    const limit = Number(figure) + offset;
    if (Number.isSafeInteger(limit) && limit > 0) return { limit, phrase };
  }
  return undefined;
}
