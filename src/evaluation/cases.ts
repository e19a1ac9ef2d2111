import * as z from "zod/mini";
import { choice, yesNo } from "../questions/builders";
import { type ChoiceQuestion, outcomesOf, type YesNoQuestion } from "../questions/question";
import { YeanayError } from "../validation/errors";
import { check, textSchema } from "../validation/parse";
import type { Message } from "../window/message";

/** A question about a chat, with its right answer. */
export interface LabelledCase {
  readonly id?: string;
  /** Cases are also reported by task. */
  readonly task?: string;
  readonly messages: readonly Message[];
  /** The statement, or with `options` the subject of a choice. */
  readonly statement: string;
  readonly options?: readonly string[];
  /** A boolean, or with `options` one of them or "none of these". */
  readonly expected: boolean | string;
}

const label = z.pipe(
  z.nullish(z.union([z.string(), z.number()], "expected text")),
  z.transform((value) => value?.toString()),
);

const caseSchema = z.object({
  id: label,
  task: label,
  messages: z
    .array(
      z.looseObject({
        role: z.string(),
        content: z.nullish(z.union([z.string(), z.array(z.looseObject({ type: z.string() }))])),
      }),
    )
    .check(z.minLength(1)),
  statement: textSchema,
  options: z.nullish(z.array(textSchema)),
  expected: z.union([z.boolean(), z.string(), z.number()], "expected true, false or an option"),
});

const BOOLEANS = new Map([
  ["true", true],
  ["yes", true],
  ["1", true],
  ["false", false],
  ["no", false],
  ["0", false],
]);

export function questionOf({
  statement,
  options,
}: Pick<LabelledCase, "statement" | "options">): YesNoQuestion | ChoiceQuestion {
  return options ? choice(statement, options) : yesNo(statement);
}

/** A case with its label in the one spelling that answers are compared with. `place` names it in an error. */
export function toCase(value: unknown, place: string): LabelledCase {
  const refuse = (problem: string): YeanayError => new YeanayError("invalid_file", `${place}: ${problem}`);
  const result = check(caseSchema, value);
  if (!("value" in result)) throw refuse(`"${result.field || "the case"}": ${result.problem}`);
  const fields = {
    ...result.value,
    options: result.value.options?.length ? result.value.options : undefined,
  };
  const fold = (text: unknown): string => String(text).trim().toLowerCase().normalize();
  let question: YesNoQuestion | ChoiceQuestion;
  try {
    question = questionOf(fields);
  } catch (error) {
    throw refuse((error as Error).message);
  }
  const outcomes = question.kind === "choice" ? outcomesOf(question) : undefined;
  const expected = outcomes
    ? (outcomes.find((name) => name === fields.expected) ??
      outcomes.find((name) => fold(name) === fold(fields.expected)))
    : BOOLEANS.get(fold(fields.expected));
  if (expected !== undefined) return { ...fields, expected };
  throw refuse(
    outcomes
      ? '"expected" must be one of "options", or "none of these"'
      : '"expected" must be true or false where there are no "options"',
  );
}

/** Reads JSON Lines, one case to a line, or a JSON array of cases. A bad one throws an error that names its place. */
export function parseCases(text: string): LabelledCase[] {
  return parseRecords(text, toCase);
}

export function parseRecords<T>(text: string, read: (value: unknown, place: string) => T): T[] {
  if (text.trimStart().startsWith("["))
    return (parseJson(text, "The file") as unknown[]).map((value, index) => read(value, `Case ${index + 1}`));
  return text.split(/\r\n?|\n/).flatMap((line, index) => {
    const place = `Line ${index + 1}`;
    return line.trim() ? [read(parseJson(line, place), place)] : [];
  });
}

function parseJson(text: string, place: string): unknown {
  try {
    return JSON.parse(text.trim());
  } catch (cause) {
    throw new YeanayError("invalid_file", `${place} is not valid JSON. Write one case to a line, in UTF-8.`, {
      cause,
    });
  }
}
