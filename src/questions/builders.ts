import * as z from "zod/mini";
import { optionError } from "../validation/errors";
import { parseOptions, probabilitySchema, textSchema, wholeNumber } from "../validation/parse";
import {
  type ChoiceOption,
  type ChoiceQuestion,
  type Criteria,
  type MultiChoiceQuestion,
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
  /** What counts as true, and what as false, where the statement leaves doubt. */
  criteria?: Criteria;
}

export interface ChoiceOptions<AllowNone extends boolean = boolean, Fallback extends string = string> {
  /** Whether the model may also answer "none of these". `false` makes it pick an option. Default: true. */
  allowNone?: AllowNone;
  /** If the likeliest option is below this, 0 to 1, the choice is `fallback`, or else "none of these". */
  minProbability?: number;
  /** The choice when the model is unsure or gives no answer. It need not be one of the options. Default: none. */
  fallback?: Fallback;
}

export interface MultiChoiceOptions<Name extends string = string> {
  /** The probability, 0 to 1, at or above which an option passes. Default: the call's, else the provider's. */
  threshold?: number;
  /** The most options to give. Default: all that pass. */
  max?: number;
  /** The options that pass when the model gives no answer about them. Default: none. */
  fallback?: readonly Name[];
}

/** Names, or descriptions by name. */
export type Described<Name extends string> = readonly Name[] | Readonly<Record<Name, string | null>>;

const threshold = z.optional(probabilitySchema);
const criterion = z.optional(z.string().check(z.trim()));
const yesNoOptions = z.strictObject({
  threshold,
  fallback: z.optional(z.boolean()),
  criteria: z.optional(z.strictObject({ true: criterion, false: criterion })),
});
const choiceOptions = z.strictObject({
  allowNone: z.optional(z.boolean()),
  minProbability: threshold,
  fallback: z.optional(z.string()),
});
const multiChoiceOptions = z.strictObject({
  threshold,
  max: z.optional(wholeNumber(1, MAX_OUTCOMES)),
  fallback: z.optional(z.array(z.string())),
});
const describedSchema = z.union(
  [z.array(z.string()), z.record(z.string(), z.nullish(z.string()))],
  "expected an array of names, or an object of descriptions by name",
);

/** A statement to be answered yes or no. */
export function yesNo(statement: string, options: YesNoOptions = {}): YesNoQuestion {
  return { kind: "yesNo", text: parseText(statement, "statement"), ...parseOptions(yesNoOptions, options) };
}

/** A pick among named options, given as a list or as descriptions by name. */
export function choice<
  const Name extends string,
  AllowNone extends boolean = true,
  const Fallback extends string = never,
>(
  subject: string,
  options: Described<Name>,
  settings?: ChoiceOptions<AllowNone, Fallback>,
): ChoiceQuestion<AllowNone extends false ? Name : Name | NoneOfThese, NoInfer<Fallback>>;
export function choice(subject: string, options: unknown, settings: ChoiceOptions = {}): ChoiceQuestion {
  const { allowNone = true, ...rules } = parseOptions(choiceOptions, settings);
  const listed = parseDescribed(options, "options");
  const none = listed.find(({ name }) => name.trim().toLowerCase() === NONE_OF_THESE);
  const all = listed.filter((option) => option !== none);
  if (allowNone || none) all.push({ ...none, name: NONE_OF_THESE });
  else if (rules.minProbability && rules.fallback === undefined)
    throw optionError("fallback", 'without "none of these", minProbability needs one');
  checkOutcomes("options", listed.length > 0 ? all : [], 1, MAX_OUTCOMES);
  return { kind: "choice", text: parseText(subject, "subject"), options: all, ...rules };
}

/** Any number of named options, each judged on its own. */
export function multiChoice<const Name extends string>(
  subject: string,
  options: Described<Name>,
  settings?: MultiChoiceOptions<NoInfer<Name>>,
): MultiChoiceQuestion<Name>;
export function multiChoice(
  subject: string,
  options: unknown,
  settings: MultiChoiceOptions = {},
): MultiChoiceQuestion {
  const rules = parseOptions(multiChoiceOptions, settings);
  const listed = parseDescribed(options, "options");
  checkOutcomes("options", listed, 1, MAX_OUTCOMES);
  if (rules.fallback?.some((name) => !listed.some((option) => option.name === name)))
    throw optionError("fallback", "expected names of the options");
  return {
    kind: "multiChoice",
    text: parseText(subject, "subject"),
    options: listed,
    ...rules,
  };
}

/** A rating on 2 to 10 levels, lowest first, given as a list or as descriptions by name. */
export function score<const Level extends string>(
  subject: string,
  levels: Described<Level>,
): ScoreQuestion<Level> {
  const listed = parseDescribed(levels, "levels");
  checkOutcomes("levels", listed, 2, MAX_LEVELS);
  const isNumber = ({ name }: ChoiceOption): boolean => /^\d+$/.test(name);
  if (!Array.isArray(levels) && listed.some(isNumber) && !listed.every(isNumber))
    throw optionError("levels", "an object puts whole numbers before its other names, so use only one kind");
  return {
    kind: "score",
    text: parseText(subject, "subject"),
    levels: listed.map(({ name }) => name as Level),
    ...(listed.some(({ description }) => description) && {
      descriptions: listed.map(({ description = "" }) => description),
    }),
  };
}

export function toQuestion(input: QuestionInput, name: string): Question | MultiChoiceQuestion {
  if (typeof input === "string") return { kind: "yesNo", text: parseText(input, name) };
  if (["yesNo", "choice", "score", "multiChoice"].includes(input?.kind)) return input;
  throw optionError(
    name,
    "expected a statement, or a question made by yesNo(), choice(), multiChoice() or score()",
  );
}

function parseDescribed(given: unknown, option: string): ChoiceOption[] {
  const parsed = parseOptions(describedSchema, given, option);
  return Array.isArray(parsed)
    ? parsed.map((name) => ({ name }))
    : Object.entries(parsed).map(([name, text]) => (text?.trim() ? { name, description: text } : { name }));
}

function parseText(text: string, name: string): string {
  return parseOptions(textSchema, text, name);
}

function checkOutcomes(option: string, outcomes: readonly ChoiceOption[], min: number, max: number): void {
  const names = outcomes.map(({ name }) => name);
  if (names.length < min || names.length > max)
    throw optionError(option, `expected ${min} to ${max} possible answers, got ${names.length}`);
  if (names.some((name) => !name.trim())) throw optionError(option, "a name is blank");
  if (new Set(names).size < names.length) throw optionError(option, "a name stands twice");
}
