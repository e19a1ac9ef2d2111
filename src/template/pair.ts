import type { Diagnostics } from "./diagnostic";
import type { Closer, Token } from "./tokenize";

/** One branch of an open block, or the top level: what opens inside it must close inside it. */
interface Level {
  readonly tags: Token[];
  macros: Record<Closer, Token[]>;
  group?: Token | undefined;
}

type Report = Diagnostics["add"];

const MALFORMED =
  "This is not read as a macro, so it reaches the prompt as written. Check its name and its braces.";

const newLevel = (...tags: Token[]): Level => ({ tags, macros: { "}}": [], ">>": [] } });

/** Keeps the tokens that stand alone or have their partners, properly nested. The rest are text. */
export function pairTokens(tokens: readonly Token[], report: Report): Token[] {
  const pairing = new Pairing(report);
  for (const token of tokens) pairing.add(token);
  const kept = pairing.finish();
  for (const token of tokens)
    if (token.type === "macroOpen" && token.closer === "}}" && !kept.has(token))
      report("warning", "unknown_macro", token.start, MALFORMED);
  return tokens.filter(
    (token) => token.type === "macro" || token.type === "comment" || token.type === "raw" || kept.has(token),
  );
}

class Pairing {
  readonly #report: Report;
  readonly #kept = new Set<Token>();
  readonly #outer: Level[] = [];
  #level = newLevel();

  constructor(report: Report) {
    this.#report = report;
  }

  add(token: Token): void {
    const level = this.#level;
    switch (token.type) {
      case "if":
        this.#outer.push(level);
        this.#level = newLevel(token);
        break;
      case "elseIf":
      case "else":
      case "endIf":
        this.#continueBlock(token);
        break;
      case "macroOpen":
        level.macros[token.closer].push(token);
        break;
      case "macroClose":
        this.#close(level.macros[token.closer].pop(), token);
        break;
      case "groupOpen":
        level.group ??= token;
        break;
      case "groupClose":
        this.#close(level.group, token);
        break;
      case "raw":
        if (!token.isClosed)
          this.#report(
            "error",
            "unclosed_block",
            token.start,
            "This #raw has no /raw, so all the rest is text.",
          );
        break;
      case "malformed":
        this.#report("warning", "unknown_macro", token.start, MALFORMED);
        break;
      case "unclosedTag":
        this.#report(
          "error",
          "unclosed_tag",
          token.start,
          "This tag never ends. Check its quotes and brackets.",
        );
    }
  }

  finish(): ReadonlySet<Token> {
    for (const { tags } of [...this.#outer, this.#level]) {
      if (tags[0])
        this.#report("error", "unclosed_block", tags[0].start, "This #if has no /if, so it stays as text.");
    }
    return this.#kept;
  }

  #continueBlock(token: Token): void {
    const { tags } = this.#level;
    if (tags.length === 0) {
      this.#report("error", "stray_tag", token.start, "This tag belongs to no #if, so it stays as text.");
      return;
    }
    tags.push(token);
    this.#level = { ...newLevel(), tags };
    if (token.type !== "endIf") return;
    for (const tag of tags) this.#kept.add(tag);
    this.#level = this.#outer.pop() as Level;
  }

  #close(open: Token | undefined, close: Token): void {
    if (!open) return;
    this.#kept.add(open).add(close);
    const level = this.#level;
    // What opened inside the pair and is still open would cross it.
    for (const macros of Object.values(level.macros)) {
      while ((macros.at(-1)?.start ?? -1) > open.start) macros.pop();
    }
    if (level.group && level.group.start >= open.start) level.group = undefined;
  }
}
