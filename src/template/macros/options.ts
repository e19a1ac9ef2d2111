import { type MacroNode, type Node, splitNodes } from "../syntax";
import { isBlank } from "../values";

const WEIGHT = /@\s*(\d+\.?\d*|\.\d+)$/;

export interface Option {
  readonly nodes: readonly Node[];
  readonly weight: number;
}

/** The options of a `random` or `pick` over a list, unexpanded, since only the one that is drawn may run. */
export function optionsOf({ key, args, open, dialect }: MacroNode): Option[] | undefined {
  if ((key !== "random" && key !== "pick") || args.length === 0) return undefined;
  if (dialect !== "sillytavern")
    return key === "random" && open.endsWith("::")
      ? args
          .map(trimmed)
          .filter((nodes) => !isBlank(nodes))
          .map(weighted)
      : undefined;
  const unescaped = (nodes: readonly Node[]): Node[] =>
    trimmed(nodes).map((node) => (typeof node === "string" ? node.replaceAll("\\,", ",") : node));
  const list = args.length > 1 ? args : splitNodes(args[0] ?? [], /(?<!\\),/).map(unescaped);
  return list.map((nodes) => ({ nodes, weight: 1 }));
}

function trimmed(nodes: readonly Node[]): Node[] {
  return nodes.map((node, at) => {
    if (typeof node !== "string") return node;
    const text = at === 0 ? node.trimStart() : node;
    return at === nodes.length - 1 ? text.trimEnd() : text;
  });
}

function weighted(nodes: readonly Node[]): Option {
  const last = nodes.at(-1);
  const found = typeof last === "string" && WEIGHT.exec(last);
  if (!found) return { nodes, weight: 1 };
  return { nodes: nodes.with(-1, last.slice(0, found.index).trimEnd()), weight: Number(found[1]) };
}
