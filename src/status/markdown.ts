/** An underscore inside a word is never emphasis, so names such as `max_tokens` are left readable. */
const MARKUP = /[\\`*[\]<>|~&]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu;

/** Keeps a name as text on one line, in a sentence or a table. */
export function plain(text: string): string {
  return text.replace(/[\s\p{Cc}]+/gu, ' ').replace(MARKUP, '\\$&');
}

/** Null is shown as unknown. */
type Cell = string | number | null;

/** Each column is a heading and the way to fill it. Without rows there is no table. */
export function table<Row>(rows: readonly Row[], columns: Record<string, (row: Row) => Cell>): string {
  if (rows.length === 0) return '';
  const headings = Object.keys(columns);
  const cells = rows.map((row) => Object.values(columns).map((cell) => plain(String(cell(row) ?? 'unknown'))));
  return [headings, headings.map(() => '---'), ...cells].map((line) => `| ${line.join(' | ')} |`).join('\n');
}

/** Joins the blocks that are not empty. */
export function blocks(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join('\n\n');
}

/** A heading over a body, or nothing if there is no body. */
export function section(heading: string, body: string): string {
  return body && blocks(`## ${heading}`, body);
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}
