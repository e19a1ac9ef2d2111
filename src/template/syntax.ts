import type { Place } from "./diagnostic";

/** Which spellings of tags and macros are read: `{{ }}`, `<< >>` or both. */
export type Delimiters = "both" | "braces" | "angles";

/** Whose meaning a macro has, where Marinara Engine and SillyTavern differ. */
export type Dialect = "marinara" | "sillytavern";

export type Node = string | MacroNode | Block | Group;

export interface MacroNode {
  readonly type: "macro";
  readonly name: string;
  /** The name in lower case. */
  readonly key: string;
  readonly args: readonly (readonly Node[])[];
  /** As written, before and after the arguments, for a macro that turns out to be unknown. */
  readonly open: string;
  readonly close: string;
  readonly dialect: Dialect;
  /** Where it stands in its template. */
  readonly offset: number;
  /** Set on an `uppercase` or `lowercase` that has its end tag. What lies between is its one argument. */
  readonly recases?: boolean;
  /** For a `pick`: a digest of its template, so that it draws the same on every turn. */
  readonly seed?: string;
}

export interface Block {
  readonly type: "block";
  readonly branches: readonly Branch[];
}

export interface Branch {
  /** None for `else`. */
  readonly condition: Condition | undefined;
  readonly body: readonly Node[];
  /** The tag as written. */
  readonly tag: string;
  readonly offset: number;
  readonly place: Place;
}

/** Lines between `[` and `]` that speak of a character. */
export interface Group {
  readonly type: "group";
  readonly body: readonly Node[];
  readonly lineBreak: string;
  /** The index of the one character that it is rendered for. Default: each in turn. */
  readonly member?: number;
}

export type Operator = "==" | "!=" | ">" | "<" | ">=" | "<=" | "contains" | "not contains";

export type Condition =
  | { readonly type: "or" | "and"; readonly terms: readonly Condition[] }
  | { readonly type: "not"; readonly term: Condition }
  | Test;

export interface Test {
  readonly type: "test";
  readonly left: Operand;
  /** None for an operand that stands alone. */
  readonly comparison?: { readonly operator: Operator; readonly right: Operand };
  /** Set where `right` stood alone and borrowed `left`. A word that names something is then tested by itself. */
  readonly shorthand?: boolean;
}

export type Operand = Text | Word | Decision | { readonly type: "unset" };

/** A literal, a keyword, a variable or a macro: anything whose value is the text that it renders to. */
export interface Text {
  readonly type: "text";
  readonly nodes: readonly Node[];
  /** Whether it was quoted or a number, and so can be a choice's option. */
  readonly literal?: boolean;
  readonly description?: readonly Node[];
}

/** A macro of this name, else a variable, else the word itself. */
export interface Word {
  readonly type: "word";
  readonly macro: MacroNode;
  readonly text: string;
}

export type StatementKind = "yesNo" | "choice";

export interface Decision {
  readonly type: "decision";
  readonly kind: StatementKind;
  readonly statement: readonly Node[];
  readonly modifiers: Modifiers<readonly Node[]>;
  readonly offset: number;
  readonly place: Place;
}

/** Higher ranks first in the budget. */
export const PRIORITY = { low: -1, medium: 0, high: 1 } as const;

export interface Modifiers<Statement = string> {
  sticky?: number;
  cooldown?: number;
  every?: number;
  priority?: number;
  latch?: Latch<Statement>;
  media?: Partial<MediaGate>;
}

/** A statement is asked only if the newest `within` messages hold a picture or a clip, whichever it wants. */
export interface MediaGate {
  readonly within: number;
  readonly pictures?: number | null;
  readonly clips?: number | null;
}

/** An `until` or a `while`. */
export interface Latch<Statement = string> {
  readonly word: "until" | "while";
  readonly statement: Statement;
  /** Whether it takes over after the sticky span, rather than being able to cut it short. */
  readonly extends: boolean;
}

export const UNSET: Operand = { type: "unset" };
export const FALSE: Condition = { type: "test", left: UNSET };

export function macroNode(
  name: string,
  dialect: Dialect,
  offset: number,
  args: Node[][] = [],
  open = "",
  close = "",
): MacroNode {
  return { type: "macro", name, key: name.toLowerCase(), args, open, close, dialect, offset };
}

/** Splits at each written `separator`, so that one inside a name or a value separates nothing. */
export function splitNodes(nodes: readonly Node[], separator: string | RegExp): Node[][] {
  let current: Node[] = [];
  const parts = [current];
  for (const node of nodes) {
    for (const [index, part] of (typeof node === "string" ? node.split(separator) : [node]).entries()) {
      if (index > 0) {
        current = [];
        parts.push(current);
      }
      current.push(part);
    }
  }
  return parts;
}

/** The modifiers of a statement that is used twice. */
export function mergeModifiers<S>(first: Modifiers<S>, second: Modifiers<S>): Modifiers<S> {
  const pick = (
    key: "sticky" | "cooldown" | "every" | "priority",
    best: typeof Math.max,
  ): number | undefined => {
    const [a, b] = [first[key], second[key]];
    return a === undefined || b === undefined ? (a ?? b) : best(a, b);
  };
  return {
    sticky: pick("sticky", Math.max),
    cooldown: pick("cooldown", Math.max),
    every: pick("every", Math.min),
    priority: pick("priority", Math.max),
    latch: first.latch ?? second.latch,
    media: (first.media ?? second.media) && { ...second.media, ...first.media },
  };
}
