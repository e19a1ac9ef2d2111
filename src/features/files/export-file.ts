import * as z from "zod/mini";
import { YeanayError } from "../../validation/errors";
import { isObject } from "../../validation/is-object";
import * as lenient from "../../validation/lenient";
import { check } from "../../validation/parse";

// The readers' schemas are lazy and marked pure, so that a bundler can drop those of a reader that is not used.

/** A file's text, its UTF-8 bytes, or what `JSON.parse` made of it. */
export type ExportFile = string | Uint8Array | ArrayBuffer | object;

/** An item of a file that was left out. */
export interface ImportProblem {
  /** Such as `data.entries[3].probability`. */
  readonly field: string;
  readonly message: string;
}

const MAX_SIZE = 64 * 2 ** 20;
const READERS = new Map<unknown, string>([
  ["marinara_lorebook", "readLorebook"],
  ["marinara_preset", "readPreset"],
  ["marinara.agent", "readAgents"],
  ["marinara.agent-folder", "readAgents"],
  ["marinara.connections", "readConnections"],
]);

/** The file's JSON object. */
export function openExport(file: ExportFile): lenient.Fields {
  const root = parse(file);
  if (!lenient.isFields(root)) throw invalidFile("it does not hold a JSON object.");
  return root;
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
  const kind = root[field] ?? root.type ?? root.kind;
  const hint = READERS.has(kind) ? `, but this is "${kind}", which ${READERS.get(kind)}() reads` : "";
  const expected = z.enum(kinds, `expected "${kinds.join('" or "')}"${hint}`);
  required(expected, kind, field);
  required(version, root.version, "version");
}

/** Reads each item of a list, or of an object of items by key. A bad one is left out, and noted in `problems`. */
export function readEach<T>(
  path: string,
  items: unknown,
  schema: z.ZodMiniType<T>,
  problems: ImportProblem[],
): T[] {
  if (!isObject(items)) throw invalidFile(`"${path}": expected a list.`);
  return Object.entries(items).flatMap(([key, item]) => {
    const result = check(schema, item);
    if ("value" in result) return [result.value];
    const itemPath = Array.isArray(items) ? `${path}[${key}]` : `${path}.${key}`;
    const field = result.field ? `${itemPath}.${result.field}` : itemPath;
    problems.push({ field, message: `"${field}": ${result.problem}. ${itemPath} was left out.` });
    return [];
  });
}

function parse(file: ExportFile): unknown {
  const isBytes = file instanceof ArrayBuffer || ArrayBuffer.isView(file);
  if (!isBytes && typeof file !== "string") return file;
  if ((isBytes ? file.byteLength : file.length) > MAX_SIZE) throw invalidFile("it is larger than 64 MB.");
  const text = (isBytes ? decode(file as Uint8Array) : file).trimStart();
  if (text === "") throw invalidFile("it is empty.");
  try {
    return JSON.parse(text);
  } catch (error) {
    // The parser's own message quotes the file, which may hold a key.
    const place = /line \d+ column \d+|position \d+/.exec((error as Error).message);
    throw invalidFile(`it is not valid JSON in UTF-8${place ? `, at ${place[0]}` : ""}. Export it again.`);
  }
}

function decode(bytes: Uint8Array): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw invalidFile("it is not UTF-8 text. Save it as UTF-8, and unpack it first if it is an archive.");
  }
}

function invalidFile(problem: string): YeanayError {
  return new YeanayError("invalid_file", `The file cannot be read: ${problem}`);
}
