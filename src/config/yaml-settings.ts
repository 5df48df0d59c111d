import { type Document, type ErrorCode, isNode, LineCounter, parseDocument, visit } from 'yaml';

interface Fault {
  offset: number;
  problem: string;
}

const NEEDS_QUOTES = 'this is not valid YAML; check the indentation, and put a value with punctuation in single quotes';

/** The parser's messages for these repeat the text at fault, which may be a secret. */
const QUOTING: readonly ErrorCode[] = ['UNEXPECTED_TOKEN', 'TAG_RESOLVE_FAILED', 'BAD_DQ_ESCAPE', 'BAD_DIRECTIVE'];

/** What comes along with text from a web page or a chat, and that the parser misreads or blames on something else. */
const PASTED: readonly [before: RegExp, problem: string][] = [
  [/^[ -]*(?:\w+:)?(?=\u00a0+\S)/m, 'this is a no-break space; type an ordinary one'],
  [/^(?=```)/m, 'this is a Markdown fence; remove the lines that begin with ```'],
  [/^[ \t]*(?=\/[/*] )/m, 'a comment begins with #, in JSON too'],
];

/** An error gives the line and column, and never what is written there. */
export function parseSettings(text: string): unknown {
  // YAML ends a line at a lone CR and the parser does not, so a first comment would swallow the whole file.
  const source = text.replace(/\r\n?/g, '\n');
  const lineCounter = new LineCounter();
  const document = parseDocument(source, { lineCounter, prettyErrors: false, merge: true });
  const fault = pastedText(source) ?? parserFault(document) ?? firstSlip(document);
  if (!fault) return document.toJS();
  const { line, col } = lineCounter.linePos(fault.offset);
  const hint = /(?<!["'])\$\{/.test(source.split('\n')[line - 1] ?? '') ? ' (put "${VARIABLE}" in quotes)' : '';
  throw new Error(`line ${line}, column ${col}: ${fault.problem}${hint}`);
}

function pastedText(source: string): Fault | undefined {
  const [fault] = PASTED.flatMap(([before, problem]) => {
    const match = before.exec(source);
    return match ? { offset: match.index + match[0].length, problem } : [];
  });
  return fault;
}

/** Warnings count: the parser only warns as it drops an unknown tag, so `!env KEY` would read as the text `KEY`. */
function parserFault({ errors, warnings }: Document): Fault | undefined {
  const error = errors[0] ?? warnings[0];
  return error && { offset: error.pos[0], problem: QUOTING.includes(error.code) ? NEEDS_QUOTES : error.message };
}

/** To YAML, `{ttl:5m}` and the `15` of `{input: 0,15}` are names without a value, which would count as unset. */
function firstSlip(document: Document): Fault | undefined {
  const faults: Fault[] = [];
  const add = (node: unknown, problem: string) =>
    void faults.push({ offset: (isNode(node) ? node.range?.[0] : undefined) ?? 0, problem });
  visit(document, {
    Pair(_, { key, value }) {
      if (value === null) add(key, 'expected "name: value"; put a space after the colon, and no comma in a number');
    },
    Alias(_, alias) {
      if (!alias.resolve(document)) add(alias, 'no anchor has this name; put a value that begins with * in quotes');
    },
  });
  return faults[0];
}
