import * as z from "zod/mini";
import { optionError } from "../validation/errors";
import { parseOptions, probabilitySchema, textSchema } from "../validation/parse";
import {
  type ChoiceOption,
  type ChoiceQuestion,
  NONE_OF_THESE,
  type NoneOfThese,
  type Question,
  type QuestionInput,
  type ScoreQuestion,
  type YesNoQuestion,
} from "./question";

export const MAX_OUTCOMES = 255;
const MAX_LEVELS = 10;

export interface YesNoOptions {
  /** The probability, 0 to 1, at or above which it is yes. Default: the call's, else the provider's. */
  threshold?: number;
  /** The value of `yes` when the model gives no answer, as after a timeout. Default: false. */
  fallback?: boolean;
}

export interface ChoiceOptions<AllowNone extends boolean = boolean> {
  /** Whether the model may also answer "none of these". `false` makes it pick an option. Default: true. */
  allowNone?: AllowNone;
}

const yesNoOptions = z.strictObject({
  threshold: z.optional(probabilitySchema),
  fallback: z.optional(z.boolean()),
});
const choiceOptions = z.strictObject({ allowNone: z.optional(z.boolean()) });
const optionsSchema = z.union(
  [z.array(z.string()), z.record(z.string(), z.nullish(z.string()))],
  "expected an array of names, or an object of descriptions by name",
);

/** A statement to be answered yes or no. */
export function yesNo(statement: string, options: YesNoOptions = {}): YesNoQuestion {
  return { kind: "yesNo", text: parseText(statement, "statement"), ...parseOptions(yesNoOptions, options) };
}

/** A pick among named options, given as a list or as descriptions by name. */
export function choice<const Name extends string, AllowNone extends boolean = true>(
  subject: string,
  options: readonly Name[] | Readonly<Record<Name, string | null>>,
  settings?: ChoiceOptions<AllowNone>,
): ChoiceQuestion<AllowNone extends false ? Name : Name | NoneOfThese>;
export function choice(subject: string, options: unknown, settings: ChoiceOptions = {}): ChoiceQuestion {
  const { allowNone = true } = parseOptions(choiceOptions, settings);
  const parsed = parseOptions(optionsSchema, options, "options");
  const listed: ChoiceOption[] = Array.isArray(parsed)
    ? parsed.map((name) => ({ name }))
    : Object.entries(parsed).map(([name, text]) => (text?.trim() ? { name, description: text } : { name }));
  const none = listed.find(({ name }) => name.trim().toLowerCase() === NONE_OF_THESE);
  const all = listed.filter((option) => option !== none);
  if (allowNone || none) all.push({ ...none, name: NONE_OF_THESE });
  checkOutcomes(
    "options",
    all.map(({ name }) => name),
    MAX_OUTCOMES,
  );
  return { kind: "choice", text: parseText(subject, "subject"), options: all };
}

/** A rating on 2 to 10 named levels, lowest first. */
export function score<const Level extends string>(
  subject: string,
  levels: readonly Level[],
): ScoreQuestion<Level> {
  checkOutcomes("levels", parseOptions(z.array(z.string()), levels, "levels"), MAX_LEVELS);
  return { kind: "score", text: parseText(subject, "subject"), levels: [...levels] };
}

export function toQuestion(input: QuestionInput, name: string): Question {
  if (typeof input === "string") return { kind: "yesNo", text: parseText(input, name) };
  if (["yesNo", "choice", "score"].includes(input?.kind)) return input;
  throw optionError(name, "expected a statement, or a question made by yesNo(), choice() or score()");
}

function parseText(text: string, name: string): string {
  return parseOptions(textSchema, text, name);
}

function checkOutcomes(option: string, names: readonly string[], max: number): void {
  if (names.length < 2 || names.length > max) {
    throw optionError(option, `expected 2 to ${max} possible answers, got ${names.length}`);
  }
  if (names.some((name) => !name.trim())) throw optionError(option, "a name is blank");
  if (new Set(names).size < names.length) throw optionError(option, "a name stands twice");
}
