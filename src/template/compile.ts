import * as z from "zod/mini";
import { optionError } from "../validation/errors";
import { isObject } from "../validation/is-object";
import { parseOptions } from "../validation/parse";
import { type Diagnostic, Diagnostics } from "./diagnostic";
import { limitError, MAX_TEMPLATE_LENGTH } from "./limits";
import { parse } from "./parse";
import type { Delimiters, Dialect, Node } from "./syntax";

export const NODES: unique symbol = Symbol.for("yeanay.template");

/** A parsed template, which any turn of any client can render. */
export interface Template {
  /** The text, without a byte order mark. */
  readonly source: string;
  /** What is malformed, in order of position; at most 200. */
  readonly diagnostics: readonly Diagnostic[];
  /** @internal */
  readonly [NODES]: readonly Node[];
}

export interface CompileOptions {
  /** Which spelling is read: `{{ }}` ("braces"), `<< >>` ("angles") or "both". Default: "both". */
  delimiters?: Delimiters;
  /** Whose meaning macros such as `random`, `trim` and `date` have. Default: "marinara". */
  dialect?: Dialect | null;
}

export const delimitersSchema = z.optional(z.enum(["both", "braces", "angles"]));
export const dialectSchema = z.nullish(z.enum(["marinara", "sillytavern"]));
const optionsSchema = z.strictObject({ delimiters: delimitersSchema, dialect: dialectSchema });

/** Parses a template once. Malformed text gives diagnostics; only a template past a limit throws. */
export function compile(text: string, options: CompileOptions = {}): Template {
  if (typeof text !== "string") throw optionError("template", "expected a string");
  const { delimiters = "both", dialect } = parseOptions(optionsSchema, options);
  // A byte order mark would hide the start of the first line.
  const source = text.replace(/^\uFEFF/, "");
  if (source.length > MAX_TEMPLATE_LENGTH) throw limitError("size", MAX_TEMPLATE_LENGTH, "characters");
  const diagnostics = new Diagnostics(source);
  const nodes = parse(source, delimiters, dialect ?? "marinara", diagnostics);
  return { source, diagnostics: diagnostics.list(), [NODES]: nodes };
}

export function isTemplate(value: unknown): value is Template {
  return isObject(value) && NODES in value;
}
