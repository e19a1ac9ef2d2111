import { RE2JS } from "re2js";

const WITH_SLASHES = /^\/(.+)\/([dgimsuvy]*)$/s;
const MAX_LENGTH = 1_000;
const MAX_INSTRUCTIONS = 5_000;
/** Of instructions times characters, which is the most that RE2 can take. Ordinary patterns take a thousandth of it. */
const MAX_WORK = 50_000_000;
const MAX_SCAN_MS = 1_000;
const TOKEN =
  /\\[pPu]\{[^}]*\}|\\u\w{4}|\\x\w\w|\\c\w|\\k<\w*>|\\\d+|\\.|\[(?:\\.|[^\]\\])*\]|\{[\d,]+\}|\(\?(?:[:=!]|<[=!]|<\w+>)|[\p{L}\p{N}]+|./gsu;
const LAST_CODE_POINT = 0x10ffff;

/** By escape, of which there are only so many. */
const rangesByEscape = new Map<string, string>();

export interface Pattern {
  readonly source: string;
  readonly flags: string;
}

export function withSlashes(key: string): Pattern | undefined {
  const [, source, flags = ""] = (key[0] === "/" && WITH_SLASHES.exec(key)) || [];
  return source ? { source, flags } : undefined;
}

/** So that characters beyond ASCII are prepared as the text is, and the halves of an emoji are one. */
export function withoutUnicodeEscapes(source: string): string {
  return source.replace(/\\(?:u(?!00[0-7])([\da-f]{4})|.)/gis, (whole, code?: string) =>
    code ? String.fromCharCode(Number.parseInt(code, 16)) : whole,
  );
}

export function isValidInJavaScript({ source, flags }: Pattern): boolean {
  try {
    return Boolean(new RegExp(source, flags));
  } catch {
    return false;
  }
}

/** False if the text lacks words that every match must hold, so that most patterns need not be compiled or run. */
export function mayMatch({ source }: Pattern, has: (word: string) => boolean): boolean {
  if (source.length > MAX_LENGTH) return true;
  const tokens = (source.match(TOKEN) ?? []).reverse();
  const group = (): boolean => {
    let [any, all] = [false, true];
    for (let token = tokens.pop(); token && token !== ")"; token = tokens.pop()) {
      if (token === "|") [any, all] = [any || all, true];
      else all = holds(token) && all;
    }
    return any || all;
  };
  const holds = (token: string): boolean => {
    const inner = token[0] !== "(" || group() || token.endsWith("!");
    const isOptional = /^[?*{]/.test(tokens.at(-1) ?? "");
    if (!/^[\p{L}\p{N}]/u.test(token)) return inner || isOptional;
    return has(isOptional ? [...token].slice(0, -1).join("") : token);
  };
  return group() || tokens.length > 0;
}

/**
 * Runs the patterns of one scan. Lorebooks come from strangers, so it uses RE2, which never backtracks. None is kept,
 * since each holds up to 8 MB of the states that it has met.
 */
export class PatternRunner {
  #spentMs = 0;

  /** Whether the pattern matches, or why it was not run. */
  test(pattern: Pattern, text: string): boolean | string {
    if (this.#spentMs > MAX_SCAN_MS)
      return `the scan's regular expressions have taken more than ${MAX_SCAN_MS} ms`;
    const startedAt = performance.now();
    const program = compilePattern(pattern);
    const isSmall = typeof program === "object" && program.programSize() * text.length <= MAX_WORK;
    const result = isSmall
      ? program.test(text)
      : typeof program === "string"
        ? program
        : "it is too large for so much text";
    this.#spentMs += performance.now() - startedAt;
    return result;
  }
}

/** The program, or why there is none. */
export function compilePattern({ source, flags }: Pattern): RE2JS | string {
  if (source.length > MAX_LENGTH) return `it is longer than ${MAX_LENGTH} characters`;
  if (expandsTooFar(source)) return "its repeat counts are too large";
  const options =
    RE2JS.LOOKBEHINDS |
    (flags.includes("i") ? RE2JS.CASE_INSENSITIVE : 0) |
    (flags.includes("m") ? RE2JS.MULTILINE : 0) |
    (flags.includes("s") ? RE2JS.DOTALL : 0);
  try {
    const program = RE2JS.compile(RE2JS.translateRegExp(source.replace(TOKEN, asJavaScriptReadsIt)), options);
    return program.programSize() > MAX_INSTRUCTIONS ? "its repeat counts are too large" : program;
  } catch {
    return "it is not valid, or uses a lookahead or a backreference";
  }
}

/** RE2's `\s` is ASCII alone, it has other names for Unicode's properties, and it refuses needless backslashes. */
function asJavaScriptReadsIt(token: string): string {
  const isClass = token[0] === "[";
  if (!isClass && token[0] !== "\\") return token;
  return token.replace(/(\\[sS]|\\[pP]\{[^}]*\})(-?)|\\(.)(-?)/gsu, (whole, set, dash, single, dashAfter) => {
    if (set) return isClass ? `${rangesOf(set)}${dash && "\\-"}` : `[${rangesOf(set)}]`;
    if (/[dDwW]/.test(single)) return `\\${single}${dashAfter && "\\-"}`;
    return /[^ -~]/.test(single) ? single + dashAfter : whole;
  });
}

function rangesOf(set: string): string {
  let ranges = rangesByEscape.get(set);
  if (ranges !== undefined) return ranges;
  const member = new RegExp(set, "u");
  const written = (code: number): string => `\\u{${code.toString(16)}}`;
  // No space lies beyond the first plane.
  const last = /^\\s$/i.test(set) ? 0xffff : LAST_CODE_POINT;
  ranges = "";
  for (let code = 0; code <= last; code++) {
    const first = code;
    while (code <= last && member.test(String.fromCodePoint(code))) code++;
    if (code > first) ranges += `${written(first)}-${written(code > last ? LAST_CODE_POINT : code - 1)}`;
  }
  rangesByEscape.set(set, ranges);
  return ranges;
}

/** RE2 writes out each repeat while it compiles, so a pattern full of them must be refused before that. */
function expandsTooFar(source: string): boolean {
  const counts = [...source.matchAll(/(?<!\\u)[{,](\d+),?\}/g)].map(([, count]) => Number(count));
  return counts.reduce((sum, count) => sum + count, 0) > MAX_INSTRUCTIONS;
}
