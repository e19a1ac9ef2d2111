import { closingQuote, opensQuote } from "./quotes";
import type { Delimiters, Dialect } from "./syntax";

export type Closer = "}}" | ">>";

/** Something that may be markup. The text between tokens has none. */
export type Token = { readonly start: number; readonly end: number } & (
  | { readonly type: "if" | "elseIf"; readonly conditionStart: number }
  | { readonly type: "macro"; readonly name: string }
  | { readonly type: "raw"; readonly text: string; readonly isClosed: boolean }
  | { readonly type: "macroOpen"; readonly name: string; readonly closer: Closer }
  | { readonly type: "macroClose"; readonly closer: Closer }
  | { readonly type: "else" | "endIf" | "comment" | "groupOpen" | "groupClose" | "unclosedTag" | "malformed" }
);

const GROUP_LINE = String.raw`^[ \t]*[[\]][ \t]*$`;
const MARKS: Record<Delimiters, string> = {
  both: String.raw`\{\{|\}\}|<<|>>|${GROUP_LINE}`,
  braces: String.raw`\{\{|\}\}|${GROUP_LINE}`,
  angles: String.raw`\{\{(?=#raw\d*\}\})|<<|>>|${GROUP_LINE}`,
};
const CONDITION_TAG = /\s*(?:([#＃]\s*if)|#?\s*(?:else\s*if|elif))(?![\w-])/iy;
const BARE_TAG = /\s*(?:#?(else)|\/\s*if)\s*(?=\}\}|>>)/iy;
const RAW = /\{\{#raw(\d*)\}\}/y;
const COMMENT = /\s*\/\//y;
/** SillyTavern's oldest spelling. */
const NAME_TAG = "|<(?:user|bot|char|group)>";
/** Such as `{{user}`, `{{user's}}` and `{{.health}}`. */
const MEANT_AS_MACRO = /\{\{[.$]?\p{L}/uy;
const MACRO = /\s*(\\n|\/(?:upper|lower)case|time_utc\+\d+|[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.-]*)(\s*)(::?)?/iuy;

export function matchAt(pattern: RegExp, source: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(source);
}

/** Finds a template's markup, in time proportional to its length. */
export function tokenize(source: string, delimiters: Delimiters, dialect: Dialect): Token[] {
  const reader = new TagReader(source);
  const marks = new RegExp(MARKS[delimiters] + (dialect === "sillytavern" ? NAME_TAG : ""), "gim");
  const tokens: Token[] = [];
  for (let found = marks.exec(source); found; found = marks.exec(source)) {
    const token = reader.read(found[0], found.index);
    if (token) tokens.push(token);
    // One character on, so that `{{{char}}}` finds its macro.
    marks.lastIndex = token?.end ?? found.index + 1;
  }
  return tokens;
}

class TagReader {
  readonly #source: string;
  readonly #lastCloser: Record<Closer, number>;
  /** How far searches that find no end may still look. Without it, many open quotes would take quadratic time. */
  #patience: number;

  constructor(source: string) {
    this.#source = source;
    this.#lastCloser = { "}}": source.lastIndexOf("}}"), ">>": source.lastIndexOf(">>") };
    this.#patience = 4 * source.length + 100_000;
  }

  read(mark: string, start: number): Token | undefined {
    const end = start + mark.length;
    if (mark === "}}" || mark === ">>") return { type: "macroClose", start, end, closer: mark };
    if (/^<\w/.test(mark))
      return { type: "macro", start, end, name: mark.slice(1, -1).replace(/bot/i, "char") };
    if (mark !== "{{" && mark !== "<<")
      return { type: mark.includes("[") ? "groupOpen" : "groupClose", start, end };
    const closer = mark === "{{" ? "}}" : ">>";
    return (
      this.#raw(start) ??
      this.#blockTag(start, closer) ??
      this.#comment(start, closer) ??
      this.#macro(start, closer) ??
      (matchAt(MEANT_AS_MACRO, this.#source, start)
        ? { type: "malformed", start, end: start + 2 }
        : undefined)
    );
  }

  /** One that never ends takes the rest, so that no text which was meant to be literal is run. */
  #raw(start: number): Token | undefined {
    const source = this.#source;
    const fence = matchAt(RAW, source, start)?.[1];
    if (fence === undefined) return undefined;
    const closer = `{{/raw${fence}}}`;
    const found = source.indexOf(closer, RAW.lastIndex);
    const [textEnd, end] = found < 0 ? [source.length, source.length] : [found, found + closer.length];
    return { type: "raw", start, end, text: source.slice(RAW.lastIndex, textEnd), isClosed: found >= 0 };
  }

  #blockTag(start: number, closer: Closer): Token | undefined {
    const bare = matchAt(BARE_TAG, this.#source, start + 2);
    if (bare && this.#source.startsWith(closer, BARE_TAG.lastIndex))
      return { type: bare[1] ? "else" : "endIf", start, end: BARE_TAG.lastIndex + 2 };
    const head = matchAt(CONDITION_TAG, this.#source, start + 2);
    if (!head) return undefined;
    const conditionStart = CONDITION_TAG.lastIndex;
    const end = this.#conditionEnd(conditionStart, closer);
    if (end < 0) return { type: "unclosedTag", start, end: conditionStart };
    return { type: head[1] ? "if" : "elseIf", start, end, conditionStart };
  }

  /** Just past the balancing closer outside quotes, or -1 if the next block or the end of the text comes first. */
  #conditionEnd(from: number, closer: Closer): number {
    const source = this.#source;
    const opener = closer === "}}" ? "{{" : "<<";
    let at = from;
    for (let depth = 1; at < source.length && !this.#opensBlock(at); at = this.#step(at, opener, closer)) {
      if (source.startsWith(opener, at)) depth++;
      else if (source.startsWith(closer, at) && --depth === 0) return at + 2;
    }
    this.#patience -= at - from;
    return -1;
  }

  #step(at: number, opener: string, closer: Closer): number {
    const source = this.#source;
    if (source.startsWith(opener, at) || source.startsWith(closer, at)) return at + 2;
    if (this.#patience < 0 || !opensQuote(source, at)) return at + 1;
    return closingQuote(source, at) + 1 || source.length;
  }

  #opensBlock(at: number): boolean {
    const source = this.#source;
    return (
      (source.startsWith("{{", at) || source.startsWith("<<", at)) &&
      (matchAt(CONDITION_TAG, source, at + 2) ?? matchAt(BARE_TAG, source, at + 2)) !== null
    );
  }

  #comment(start: number, closer: Closer): Token | undefined {
    if (this.#lastCloser[closer] < start || !matchAt(COMMENT, this.#source, start + 2)) return undefined;
    return { type: "comment", start, end: this.#source.indexOf(closer, start) + 2 };
  }

  #macro(start: number, closer: Closer): Token | undefined {
    const [, name, padding, colons] = matchAt(MACRO, this.#source, start + 2) ?? [];
    if (name === undefined) return undefined;
    const end = MACRO.lastIndex;
    if (!colons && this.#source.startsWith(closer, end)) return { type: "macro", start, end: end + 2, name };
    // `{{roll 2d6}}` has an argument, but `a << b c >> d` is more likely code.
    return colons || (padding && closer === "}}")
      ? { type: "macroOpen", start, end, name, closer }
      : undefined;
  }
}
