/** A position in a template. Both count from 1, and columns count UTF-16 code units. */
export interface Place {
  readonly line: number;
  readonly column: number;
}

/** What a diagnostic is about. Later versions may add codes. */
export type DiagnosticCode =
  | "unclosed_tag"
  | "unclosed_block"
  | "stray_tag"
  | "dead_branch"
  | "empty_condition"
  | "invalid_condition"
  | "unknown_prefix"
  | "empty_statement"
  | "unquoted_statement"
  | "ignored_modifier"
  | "media_not_sent"
  | "unknown_macro"
  | "question"
  | "instruction"
  | "mood"
  | "pronoun"
  | "compound"
  | "unanchored"
  | "no_options"
  | "no_default"
  | "safety";

/** Something that a template's author should look at. The template renders all the same. */
export interface Diagnostic extends Place {
  readonly code: DiagnosticCode;
  /** An error is text that cannot mean what was written; a warning works, but probably not as meant. */
  readonly severity: "error" | "warning";
  readonly message: string;
  /** The line, cut to about 120 characters, with a caret under the place on a second line. */
  readonly excerpt: string;
}

const MAX_DIAGNOSTICS = 200;
const EXCERPT_REACH = 60;

/** Collects the diagnostics of one source text. */
export class Diagnostics {
  readonly #source: string;
  readonly #found: Diagnostic[] = [];
  #lineStarts: number[] | undefined;

  constructor(source: string) {
    this.#source = source;
  }

  place(offset: number): Place {
    const starts = this.#starts();
    let [low, high] = [0, starts.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if ((starts[middle] as number) <= offset) low = middle;
      else high = middle - 1;
    }
    return { line: low + 1, column: offset - (starts[low] as number) + 1 };
  }

  add(severity: Diagnostic["severity"], code: DiagnosticCode, offset: number, message: string): void {
    if (this.#found.length >= MAX_DIAGNOSTICS) return;
    const place = this.place(offset);
    const indent = Math.min(place.column - 1, EXCERPT_REACH);
    const [line = ""] = this.#source.slice(offset - indent, offset + EXCERPT_REACH).split(/\r?\n/, 1);
    const excerpt = `${line.replaceAll("\t", " ").toWellFormed()}\n${" ".repeat(indent)}^`;
    this.#found.push({ code, severity, message, ...place, excerpt });
  }

  list(): Diagnostic[] {
    return this.#found.toSorted(byPlace);
  }

  #starts(): number[] {
    this.#lineStarts ??= [0, ...Array.from(this.#source.matchAll(/\n/g), ({ index }) => index + 1)];
    return this.#lineStarts;
  }
}

export function byPlace(a: Place, b: Place): number {
  return a.line - b.line || a.column - b.column;
}
