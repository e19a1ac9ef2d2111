import * as z from "zod/mini";
import type { FileKind } from "../../validation/file-kind";
import { isObject } from "../../validation/is-object";
import * as lenient from "../../validation/lenient";
import { type ExportFile, invalidFile, openFile } from "../../validation/open-file";
import { check } from "../../validation/parse";

// The readers' schemas are lazy and marked pure, so that a bundler can drop those of a reader that is not used.

/** An item of a file that was left out, or a setting that has no effect here. */
export interface ImportProblem {
  /** Such as `data.entries[3].probability`. */
  readonly field: string;
  readonly message: string;
}

/** The file's JSON object. */
export function openExport(file: ExportFile, kind: FileKind): lenient.Fields {
  const [{ value }, ...others] = openFile(file, kind);
  if (!lenient.isFields(value) || others.length > 0) throw invalidFile("it does not hold one JSON object.");
  return value;
}

export function problemAt(field: string, text: string): ImportProblem {
  return { field, message: `"${field}": ${text}` };
}

/** Reads what a file cannot do without. A bad field gives an `invalid_file` error. */
export function required<T>(schema: z.ZodMiniType<T>, value: unknown, path = ""): T {
  const result = check(schema, value);
  if ("value" in result) return result.value;
  throw invalidFile(`"${[path, result.field].filter(Boolean).join(".")}": ${result.problem}.`);
}

/** The version that we read. */
export const version = lenient.number(
  z.refine((given) => given === 1, {
    error: ({ input }) => `this release of yeanay reads version 1, not ${input}`,
  }),
);

/** Throws unless the file is of one of these kinds. */
export function expectKind(root: lenient.Fields, field: "type" | "kind", ...kinds: string[]): void {
  required(z.enum(kinds, `expected "${kinds.join('" or "')}"`), root[field] ?? root.type ?? root.kind, field);
  required(version, root.version, "version");
}

/** Reads each item of a list, or of an object of items by key. A bad one is left out, and noted in `problems`. */
export function readEach<T>(
  path: string,
  items: unknown,
  schema: z.ZodMiniType<T>,
  problems: ImportProblem[],
  onRead?: (item: T, itemPath: string) => void,
): T[] {
  if (!isObject(items)) throw invalidFile(`"${path}": expected a list.`);
  return Object.entries(items).flatMap(([key, item]) => {
    const itemPath = Array.isArray(items) ? `${path}[${key}]` : `${path}.${key}`;
    const read = readOne(itemPath, item, schema, problems);
    for (const value of read) onRead?.(value, itemPath);
    return read;
  });
}

/** The item alone in a list, or an empty list for a bad one. */
export function readOne<T>(
  path: string,
  item: unknown,
  schema: z.ZodMiniType<T>,
  problems: ImportProblem[],
): T[] {
  const result = check(schema, item);
  if ("value" in result) return [result.value];
  problems.push(
    problemAt(result.field ? `${path}.${result.field}` : path, `${result.problem}. ${path} was left out.`),
  );
  return [];
}
