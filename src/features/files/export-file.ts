import { YeanayError } from "../../questions/errors";
import { FieldError, type Fields, isFields, readFields, readNumber, within } from "../fields";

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

/** Hands `read` the file's JSON. A field that it cannot do without gives an `invalid_file` error. */
export function readExport<T>(file: ExportFile, read: (root: Fields) => T): T {
  const root = parse(file);
  if (!isFields(root)) throw invalidFile("it does not hold a JSON object.");
  try {
    return read(root);
  } catch (error) {
    throw error instanceof FieldError ? invalidFile(`"${error.field}": ${error.problem}.`) : error;
  }
}

/** Checks that the file is of one of these kinds, and of the version that we read. */
export function expectKind(root: Fields, field: "type" | "kind", ...kinds: string[]): void {
  const kind = root[field] ?? root.type ?? root.kind;
  if (!kinds.includes(kind as string)) {
    const hint = READERS.has(kind) ? `, but this is "${kind}", which ${READERS.get(kind)}() reads` : "";
    throw new FieldError(field, `expected "${kinds.join('" or "')}"${hint}`);
  }
  const version = readNumber(root.version, "version") ?? 1;
  if (version !== 1)
    throw new FieldError("version", `this release of yeanay reads version 1, not ${version}`);
}

/** The items of a list that must be there, each with its path. An object of items by key is a list too. */
export function itemsAt(path: string, value: unknown): [string, unknown][] {
  if (Array.isArray(value)) return value.map((item, index) => [`${path}[${index}]`, item]);
  if (isFields(value)) return Object.entries(value).map(([key, item]) => [`${path}.${key}`, item]);
  throw new FieldError(path, "expected a list");
}

/** Reads each item. One that cannot be read is left out, and noted in `problems`. */
export function readEach<T>(
  items: readonly [string, unknown][],
  problems: ImportProblem[],
  read: (item: Fields) => T | undefined,
): T[] {
  return items.flatMap(([path, item]) => {
    try {
      const value = within(path, () => read(readFields(item, "")));
      return value === undefined ? [] : [value];
    } catch (error) {
      if (!(error instanceof FieldError)) throw error;
      problems.push({
        field: error.field,
        message: `"${error.field}": ${error.problem}. ${path} was left out.`,
      });
      return [];
    }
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
