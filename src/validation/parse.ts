import { en as english } from "zod/locales";
import * as z from "zod/mini";
import { type $ZodIssue, toDotPath } from "zod/v4/core";
import { optionError } from "./errors";

/** The first thing wrong with a value: where it is, such as `entries[3].keys`, and what. */
export interface Problem {
  field: string;
  problem: string;
}

// Passed to each parse, because zod's global configuration belongs to the host.
const IN_ENGLISH = { error: english().localeError };

export const probabilitySchema = z.number().check(z.gte(0), z.lte(1));
export const textSchema = z.string().check(z.trim(), z.minLength(1, "must not be blank"));

export function wholeNumber(min: number, max: number): z.ZodMiniInt {
  return z.int().check(z.gte(min), z.lte(max));
}

/** A stored format's version, which a form or a database may have turned into text. */
export function versionSchema(version: number, format: string): z.ZodMiniType<number> {
  const error = ({ input }: { input?: unknown }): string =>
    `expected a ${format} of version ${version}${Number(input) > version ? "; a later one needs a later yeanay" : ""}`;
  return z.pipe(
    z.transform((given) => (typeof given === "string" ? Number(given) : given)),
    z.literal(version, { error }),
  );
}

export function functionSchema<T>(): z.ZodMiniCustom<T, T> {
  return z.custom<T>((value) => typeof value === "function", "expected a function");
}

export function check<T>(schema: z.ZodMiniType<T>, value: unknown): { value: T } | Problem {
  const result = schema.safeParse(value, IN_ENGLISH);
  if (result.success) return { value: result.data };
  const [issue] = result.error.issues as [$ZodIssue];
  if (issue.code === "unrecognized_keys") {
    return {
      field: toDotPath([...issue.path, ...issue.keys.slice(0, 1)]),
      problem: "there is no such option",
    };
  }
  return { field: toDotPath(issue.path), problem: issue.message.replace(/^Invalid input: /, "") };
}

/** Returns the parsed value, or throws an error that names the wrong option, under `name` if one is given. */
export function parseOptions<T>(schema: z.ZodMiniType<T>, value: unknown, name?: string): T {
  const result = check(schema, value);
  if ("value" in result) return result.value;
  throw optionError([name, result.field].filter(Boolean).join(".") || "options", result.problem);
}
