import { compile, NODES, type Template } from "../../template/compile";
import type { Delimiters, Dialect, Node } from "../../template/syntax";
import { detached } from "./detached";

const MAX_TEMPLATES = 1_024;
const MAX_CHARACTERS = 2 ** 20;

/** Parsed templates by their text, so that a host which passes strings parses each once, not once a turn. */
export class TemplateCache {
  /** Least recently used first. */
  readonly #recent = new Map<string, { source: string; syntax: string; nodes: readonly Node[] }>();
  #characters = 0;

  /** A parser for one turn, which also keeps what is too long or too much for the client to keep. */
  parser(delimiters: Delimiters): (template: string | Template, dialect: Dialect) => readonly Node[] {
    const parsed = {
      marinara: new Map<string, readonly Node[]>(),
      sillytavern: new Map<string, readonly Node[]>(),
    };
    return (template, dialect) => {
      if (typeof template !== "string") return template[NODES];
      const nodes = parsed[dialect].get(template) ?? this.#parse(template, delimiters, dialect);
      parsed[dialect].set(template, nodes);
      return nodes;
    };
  }

  #parse(text: string, delimiters: Delimiters, dialect: Dialect): readonly Node[] {
    const [kept, syntax] = [this.#recent.get(text), delimiters + dialect];
    const isKept = kept?.syntax === syntax;
    const source = isKept ? kept.source : detached(text);
    const nodes = isKept ? kept.nodes : compile(source, { delimiters, dialect })[NODES];
    if (kept) this.#forget(source);
    if (source.length > MAX_CHARACTERS / 4 || nodes.every((node) => typeof node === "string")) return nodes;
    this.#recent.set(source, { source, syntax, nodes });
    this.#characters += source.length;
    for (const oldest of this.#recent.keys()) {
      if (this.#characters <= MAX_CHARACTERS && this.#recent.size <= MAX_TEMPLATES) break;
      this.#forget(oldest);
    }
    return nodes;
  }

  #forget(source: string): void {
    this.#recent.delete(source);
    this.#characters -= source.length;
  }
}
