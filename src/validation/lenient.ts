// Schemas for values as databases and exports hold them: "true" for true, JSON text for a list, blank for missing.
import * as z from "zod/mini";
import { type Fields, isFields } from "./is-object";
import { fromJsonText } from "./json-text";

export { type Fields, fromJsonText, isFields };

const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;

export function isBlank(value: unknown): boolean {
  return value === undefined || value === null || (typeof value === "string" && value.trim() === "");
}

export function tidied<T>(tidy: (value: unknown) => unknown, schema: z.ZodMiniType<T>): z.ZodMiniType<T> {
  return z.pipe(z.transform(tidy), schema);
}

export function mapped<T, U>(schema: z.ZodMiniType<T>, map: (value: T) => U): z.ZodMiniType<U> {
  return z.pipe(schema, z.transform(map));
}

/** Reads a value with `lenient`, and then holds it to a rule for clean values. */
export function andThen<T>(lenient: z.ZodMiniType, strict: z.ZodMiniType<T>): z.ZodMiniType<T> {
  return z.pipe(lenient, strict);
}

function toNumber(value: unknown): unknown {
  if (isBlank(value)) return undefined;
  return typeof value === "string" && NUMBER.test(value.trim()) ? Number(value) : value;
}

function toFlag(given: unknown): unknown {
  const value = toNumber(given);
  if (typeof value === "number") return value !== 0;
  return typeof value === "string" ? fromJsonText(value.toLowerCase()) : value;
}

function toWords(value: unknown): unknown {
  if (typeof value !== "string" || /^\s*\[\s*["\]]/.test(value)) return value;
  // A regular expression keeps its commas.
  return (value.match(/\/[^/\n]+\/[a-z]*(?=\s*(?:,|$))|[^,\s][^,\n]*/gm) ?? []).map((word) => word.trim());
}

export function number(...checks: z.core.$ZodCheck<number>[]): z.ZodMiniType<number | undefined> {
  return tidied(toNumber, z.optional(z.number("expected a number").check(...checks)));
}

export function wholeNumber(
  min: number,
  max: number,
  message = `expected a whole number from ${min} to ${max}`,
): z.ZodMiniType<number | undefined> {
  return number(z.refine((value) => Number.isInteger(value) && value >= min && value <= max, message));
}

export function list<T>(item: z.ZodMiniType<T>): z.ZodMiniType<T[]> {
  const toList = (value: unknown): unknown => (isBlank(value) ? [] : fromJsonText(value));
  return tidied(toList, z.array(item, "expected a list"));
}

type Read<Shape extends z.core.$ZodLooseShape> = z.infer<z.ZodMiniObject<Shape>>;

/** An object, or its JSON text. Other fields are kept. */
export function object<S extends z.core.$ZodLooseShape>(shape: S): z.ZodMiniType<Read<S> & Fields> {
  return tidied(fromJsonText, z.looseObject(shape, "expected an object")) as never;
}

/** What a word stands for in `meanings`, in any letter case. */
export function oneOf<T>(meanings: ReadonlyMap<string, T>, message: string): z.ZodMiniType<T | undefined> {
  const known = lowerCase.check(z.refine((word) => word === undefined || meanings.has(word), message));
  return mapped(known, (word) => meanings.get(word ?? ""));
}

const toText = (value: unknown): unknown =>
  typeof value === "number" ? String(value) : (value ?? undefined);

export const flag = tidied(toFlag, z.optional(z.boolean("expected true or false")));
/** Whether a loose value is set and true. */
export const isTrue = (value: unknown): boolean => toFlag(value) === true;
export const isFalse = (value: unknown): boolean => toFlag(value) === false;
export const count = wholeNumber(0, Number.MAX_SAFE_INTEGER, "expected a whole number, 0 or more");
export const text = tidied(toText, z.optional(z.string("expected text")));
/** Left as it is, since the host may look it up. */
export const id = z.nullish(z.union([z.string(), z.number()], "expected text"));
/** Trimmed, and missing if that leaves nothing. */
export const name = mapped(text, (value) => value?.trim() || undefined);
export const lowerCase = mapped(name, (value) => value?.toLowerCase());
const ROLES = ["system", "user", "assistant"] as const;
/** By name, or by SillyTavern's number for it. Default: "system". */
export const role = /* @__PURE__ */ z.lazy(() =>
  mapped(
    oneOf(
      new Map<string, (typeof ROLES)[number]>([
        ...ROLES.flatMap((one, number) => [[one, one] as const, [`${number}`, one] as const]),
        ["model", "assistant"],
      ]),
      "expected system, user or assistant",
    ),
    (one) => one ?? "system",
  ),
);
/** An array, its JSON text, or one text with commas or line breaks between the words. */
export const words = mapped(tidied(toWords, list(text)), (all) => all.filter((word) => word !== undefined));
