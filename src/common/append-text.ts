const STEP = 2 ** 18;

/** `text + more`, for text that grows by the token. V8 keeps each piece as a node, so now and then it is copied whole. */
export function appendText(text: string, more: string): string {
  return (text.length % STEP) + more.length < STEP || text === '' ? text + more : structuredClone(text + more);
}
