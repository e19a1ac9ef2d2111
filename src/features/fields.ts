import { isObject } from "../questions/is-object";
import type { Problem } from "../questions/parse";

// Readers of single values as databases and exports hold them. They are not zod schemas because a scan reads
// every field of thousands of entries each turn, and zod would take most of its time.

export type Fields = Readonly<Record<string, unknown>>;

/** A value that cannot be read. Whoever catches it knows whether it came from an option or from a file. */
export class FieldError extends Error implements Problem {
  readonly field: string;
  readonly problem: string;

  constructor(field: string, problem: string) {
    super(`${field}: ${problem}`);
    this.field = field;
    this.problem = problem;
  }
}

const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;

export function isFields(value: unknown): value is Fields {
  return isObject(value) && !Array.isArray(value);
}

export function isBlank(value: unknown): boolean {
  return value === undefined || value === null || (typeof value === "string" && value.trim() === "");
}

export function readFlag(value: unknown, field: string): boolean | undefined {
  if (typeof value === "boolean") return value;
  if (isBlank(value)) return undefined;
  const word = typeof value === "object" ? "" : String(value).trim().toLowerCase();
  if (word === "true" || word === "false") return word === "true";
  if (NUMBER.test(word)) return Number(word) !== 0;
  throw new FieldError(field, "expected true or false");
}

export function readNumber(value: unknown, field: string): number | undefined {
  if (typeof value === "number" && Number.isFinite(value)) return value;
  if (isBlank(value)) return undefined;
  if (typeof value === "string" && NUMBER.test(value.trim())) return Number(value);
  throw new FieldError(field, "expected a number");
}

export function readCount(value: unknown, field: string): number | undefined {
  const count = readNumber(value, field);
  if (count === undefined || (Number.isSafeInteger(count) && count >= 0)) return count;
  throw new FieldError(field, "expected a whole number, 0 or more");
}

export function readText(value: unknown, field: string): string | undefined {
  if (typeof value === "string") return value;
  if (value === undefined || value === null) return undefined;
  if (typeof value === "number") return String(value);
  throw new FieldError(field, "expected text");
}

/** A list of words: an array, its JSON text, or one text with commas or line breaks between them. */
export function readWords(value: unknown, field: string): readonly string[] {
  if (isBlank(value)) return [];
  const list =
    typeof value === "string" && !/^\s*\[\s*["\]]/.test(value) ? splitWords(value) : readList(value, field);
  if (list.every((word) => typeof word === "string")) return list;
  return list.flatMap((word, index) => readText(word, `${field}[${index}]`) ?? []);
}

function splitWords(text: string): string[] {
  // A regular expression keeps its commas.
  const words = text.match(/\/[^/\n]+\/[a-z]*(?=\s*(?:,|$))|[^,\s][^,\n]*/gm) ?? [];
  return words.map((word) => word.trim());
}

/** An array, or its JSON text. */
export function readList(value: unknown, field: string): readonly unknown[] {
  const list = isBlank(value) ? [] : fromJsonText(value);
  if (Array.isArray(list)) return list;
  throw new FieldError(field, "expected a list");
}

/** An object, or its JSON text. */
export function readFields(value: unknown, field: string): Fields {
  const fields = fromJsonText(value);
  if (isFields(fields)) return fields;
  throw new FieldError(field, "expected an object");
}

/** What a text holds as JSON. Anything else is given back as it is. */
export function fromJsonText(value: unknown): unknown {
  try {
    return typeof value === "string" ? JSON.parse(value) : value;
  } catch {
    return value;
  }
}

/** Runs `read`, and puts `path` before the field of any error. */
export function within<T>(path: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof FieldError)) throw error;
    throw new FieldError(error.field ? `${path}.${error.field}` : path, error.problem);
  }
}
