import type { DiagnosticCode, Diagnostics } from "./diagnostic";
import { closingQuote, quoteFamily, unescapeQuoted } from "./quotes";
import type { Delimiters, Dialect, Node } from "./syntax";
import { matchAt } from "./tokenize";

/** What the parsers of one template share. */
export interface ParseState {
  readonly diagnostics: Diagnostics;
  readonly delimiters: Delimiters;
  readonly dialect: Dialect;
  /** How often a character was spoken of so far, which tells a group block from plain brackets. */
  characterUses: number;
  /** A digest of the whole template. */
  seed(): string;
  parseText(text: string, offset: number, depth: number): Node[];
}

export interface ConditionSource {
  readonly text: string;
  /** Where an offset into `text` lies in the template. */
  locate(offset: number): number;
  readonly state: ParseState;
}

const SPACE = /\s*/y;
const WORD_OPERATOR = String.raw`(?:is\s+not|is|(?:not\s+)?(?:contains|includes))(?=[\s"'\u2018-\u201F]|$)`;
export const OPERATOR = new RegExp(`[=!]==?|[<>]=?|=|${WORD_OPERATOR}`, "iy");
const END_OF_WORD = new RegExp(String.raw`&&|\|\||!=|[=<>]|(?<=\s)${WORD_OPERATOR}`, "iy");

/** A cursor over one condition. */
export class Scanner {
  readonly state: ParseState;
  at = 0;
  /** Where the condition first made no sense. */
  brokenAt: number | undefined;
  readonly #source: ConditionSource;

  constructor(source: ConditionSource) {
    this.#source = source;
    this.state = source.state;
  }

  /** Whether anything but spaces is left. */
  get more(): boolean {
    return this.skipSpaces() < this.#source.text.length;
  }

  locate(at: number): number {
    return this.#source.locate(at);
  }

  skipSpaces(): number {
    matchAt(SPACE, this.#source.text, this.at);
    this.at = SPACE.lastIndex;
    return this.at;
  }

  peek(pattern: RegExp): RegExpExecArray | null {
    return matchAt(pattern, this.#source.text, this.skipSpaces());
  }

  take(pattern: RegExp): RegExpExecArray | null {
    const found = this.peek(pattern);
    if (found) this.at = pattern.lastIndex;
    return found;
  }

  fail(): void {
    this.brokenAt ??= this.at;
    this.at = this.#source.text.length;
  }

  warn(code: DiagnosticCode, at: number, message: string): void {
    this.state.diagnostics.add("warning", code, this.locate(at), message);
  }

  /** Reads a quoted text, if one comes next. */
  quoted(depth: number): Node[] | undefined {
    const { text } = this.#source;
    const start = this.skipSpaces();
    if (!quoteFamily(text, start)) return undefined;
    const end = closingQuote(text, start);
    if (end < 0) {
      this.fail();
      return [];
    }
    this.at = end + 1;
    return this.state.parseText(unescapeQuoted(text.slice(start + 1, end)), this.locate(start), depth);
  }

  /** Reads up to the next operator, past any macros and balanced parentheses. */
  unquoted(): string {
    const { text } = this.#source;
    const start = this.skipSpaces();
    for (let parentheses = 0; this.at < text.length; this.at++) {
      if (this.#skipMacro()) continue;
      if (text[this.at] === "(") parentheses++;
      else if (text[this.at] === ")" ? --parentheses < 0 : matchAt(END_OF_WORD, text, this.at)) break;
    }
    return text.slice(start, this.at).trimEnd();
  }

  /** Moves to the last character of a macro that starts here. One that never ends takes the rest. */
  #skipMacro(): boolean {
    const { text } = this.#source;
    const opener = text.slice(this.at, this.at + 2);
    if (opener !== "{{" && opener !== "<<") return false;
    const closer = opener === "{{" ? "}}" : ">>";
    let depth = 0;
    do {
      const step = Number(text.startsWith(opener, this.at)) - Number(text.startsWith(closer, this.at));
      depth += step;
      this.at += step ? 2 : 1;
    } while (depth > 0 && this.at < text.length);
    this.at--;
    return true;
  }
}
