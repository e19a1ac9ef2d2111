import QuickLRU from "quick-lru";
import { compile, NODES, type Template } from "../../template/compile";
import type { Delimiters, Node } from "../../template/syntax";

const MAX_TEMPLATES = 128;
const MAX_KEPT_LENGTH = 2 ** 17;

/** Parsed templates by their text, so that a host which passes strings parses each once, not once a turn. */
export class TemplateCache {
  readonly #recent = new QuickLRU<string, { delimiters: Delimiters; nodes: readonly Node[] }>({
    maxSize: MAX_TEMPLATES,
  });

  /** A parser for one turn, which also keeps what is too long or too much for the client to keep. */
  parser(delimiters: Delimiters): (template: string | Template) => readonly Node[] {
    const parsed = new Map<string, readonly Node[]>();
    return (template) => {
      if (typeof template !== "string") return template[NODES];
      const nodes = parsed.get(template) ?? this.#parse(template, delimiters);
      parsed.set(template, nodes);
      return nodes;
    };
  }

  #parse(source: string, delimiters: Delimiters): readonly Node[] {
    const kept = this.#recent.get(source);
    if (kept?.delimiters === delimiters) return kept.nodes;
    const nodes = compile(source, { delimiters })[NODES];
    const hasMarkup = nodes.some((node) => typeof node !== "string");
    if (hasMarkup && source.length <= MAX_KEPT_LENGTH) this.#recent.set(source, { delimiters, nodes });
    return nodes;
  }
}
