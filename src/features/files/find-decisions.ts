import { compile, NODES } from "../../template/compile";
import type { Decision, Node } from "../../template/syntax";
import { type Fields, fromJsonText, isBlank, isFields } from "../../validation/lenient";
import { readMode } from "../lorebook/entry";

/** One place where content needs a decision model. */
export interface DecisionUse {
  /** Such as `entries[3].content`. Empty for a bare template. */
  readonly field: string;
  /** A condition in a template, a lorebook entry's mode, or an agent's activation question. */
  readonly kind: "template" | "require" | "trigger" | "activation";
  /** With its macros as written. */
  readonly statement: string;
}

const HINT = /decision|activationQuestion/i;

/**
 * Lists where content uses decisions, so that you can show a notice on import. It takes what a reader gave, a
 * character card or any other JSON, its text, or a template. Disabled parts count too. It never throws.
 */
export function findDecisions(content: unknown): DecisionUse[] {
  const uses: DecisionUse[] = [];
  const isBytes = content instanceof ArrayBuffer || ArrayBuffer.isView(content);
  walk(isBytes ? new TextDecoder().decode(content as Uint8Array) : content, (given, field) => {
    if (typeof given !== "string") {
      if (isFields(given)) uses.push(...inSettings(given, field));
      return given;
    }
    if (!HINT.test(given)) return undefined;
    // Exports keep settings and options as JSON text.
    const parsed = fromJsonText(given.trimStart());
    if (typeof parsed === "object") {
      uses.push(...inSettings(parsed as Fields, field));
      return parsed;
    }
    for (const statement of inTemplate(given)) uses.push({ field, kind: "template", statement });
    return undefined;
  });
  return uses;
}

/** Visits a value, and then the children of what `visit` returns, in order. No nesting overflows the stack. */
function walk(root: unknown, visit: (value: unknown, path: string) => unknown): void {
  const seen = new Set<unknown>();
  const stack: [unknown, string][] = [[root, ""]];
  for (let next = stack.pop(); next; next = stack.pop()) {
    const [value, path] = next;
    if (seen.has(value)) continue;
    if (typeof value === "object") seen.add(value);
    const parent = visit(value, path);
    if (typeof parent !== "object" || parent === null) continue;
    for (const [key, child] of Object.entries(parent).reverse())
      stack.push([child, Array.isArray(parent) ? `${path}[${key}]` : pathTo(path, key)]);
  }
}

function pathTo(path: string, key: string): string {
  return path ? `${path}.${key}` : key;
}

function inSettings(fields: Fields, path: string): DecisionUse[] {
  const use = (key: string, kind: DecisionUse["kind"]): DecisionUse[] => {
    const statement = fields[key];
    return typeof statement === "string" && !isBlank(statement)
      ? [{ field: pathTo(path, key), kind, statement: statement.trim() }]
      : [];
  };
  const mode = readMode(fields.decisionMode);
  return [
    ...(mode === "off" ? [] : use("decisionStatement", mode)),
    ...use("activationQuestion", "activation"),
  ];
}

function inTemplate(source: string): Set<string> {
  const statements = new Set<string>();
  try {
    walk(compile(source)[NODES], (node) => {
      if ((node as Decision | undefined)?.type === "decision")
        statements.add(asWritten((node as Decision).statement));
      return node;
    });
  } catch {
    // A template past a limit is never rendered, so it asks nothing.
  }
  statements.delete("");
  return statements;
}

function asWritten(nodes: readonly Node[]): string {
  const parts = nodes.map((node) => {
    if (typeof node === "string") return node;
    return node.type === "macro" ? `{{${[node.name, ...node.args.map(asWritten)].join("::")}}}` : "…";
  });
  return parts.join("").trim();
}
