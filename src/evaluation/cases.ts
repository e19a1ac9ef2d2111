import * as z from "zod/mini";
import { choice, type Described, multiChoice, score, yesNo } from "../questions/builders";
import { type Criteria, type MultiChoiceQuestion, outcomesOf, type Question } from "../questions/question";
import { YeanayError } from "../validation/errors";
import { isFields } from "../validation/is-object";
import { tidied } from "../validation/lenient";
import { check, probabilitySchema, textSchema } from "../validation/parse";
import type { Message } from "../window/message";
import { readMessage, textIn } from "../window/read-message";
import { hasText } from "../window/tidy";

/** A question about a chat or a state, with its right answer. */
export interface LabelledCase {
  readonly id?: string;
  /** Cases are also reported by task. */
  readonly task?: string;
  /** In any framework's shape. Tool calls and results among them are read. Empty or left out where there is a `state`. */
  readonly messages?: readonly Message[];
  /** JSON to read beside the messages. */
  readonly facts?: object;
  /** Any text or JSON, in place of messages. */
  readonly state?: unknown;
  /** The statement, or with `options` or `levels` the subject. */
  readonly statement: string;
  /** As `yesNo()` takes them. */
  readonly criteria?: Criteria;
  /** Make it a choice, or with a list in `expected` a multiple choice. */
  readonly options?: Described<string>;
  /** As `choice()` takes them. */
  readonly allowNone?: boolean;
  readonly minProbability?: number;
  readonly fallback?: string;
  /** As `multiChoice()` takes it. */
  readonly max?: number;
  /** Make it a score. */
  readonly levels?: Described<string>;
  /** A boolean; an option or "none of these"; a list of options; or a level. */
  readonly expected: boolean | string | readonly string[];
}

const unset = <T>(schema: z.ZodMiniType<T>): z.ZodMiniType<T | undefined> =>
  tidied((value) => value ?? undefined, z.optional(schema));
const label = unset(z.pipe(z.union([z.string(), z.number()], "expected text"), z.transform(String)));
const described = unset(
  z.union(
    [z.array(textSchema), z.record(z.string(), z.nullable(z.string()))],
    "expected names, or descriptions by name",
  ),
);

const caseSchema = z.object({
  id: label,
  task: label,
  messages: unset(z.array(z.looseObject({}))),
  facts: unset(z.custom<object>(isFields, "expected an object of facts by name")),
  state: unset(z.unknown()),
  statement: textSchema,
  criteria: unset(z.object({ true: unset(z.string()), false: unset(z.string()) })),
  options: described,
  allowNone: unset(z.boolean()),
  minProbability: unset(probabilitySchema),
  fallback: label,
  max: unset(z.int()),
  levels: described,
  expected: z.union(
    [z.boolean(), z.string(), z.number(), z.array(z.string())],
    "expected true, false or an option",
  ),
});

const BOOLEANS = new Map([
  ["true", true],
  ["yes", true],
  ["1", true],
  ["false", false],
  ["no", false],
  ["0", false],
]);

export function questionOf(
  labelled: Omit<LabelledCase, "expected"> & { expected: unknown },
): Question | MultiChoiceQuestion {
  const { statement, options, levels, criteria, allowNone, minProbability, fallback, max } = labelled;
  if (levels) return score(statement, levels);
  if (!options) return yesNo(statement, criteria && { criteria });
  if (!Array.isArray(labelled.expected))
    return choice(statement, options, { allowNone, minProbability, fallback });
  if (minProbability !== undefined)
    throw new Error('"minProbability" is for a single choice. Pass a threshold');
  return multiChoice(statement, options, { max });
}

/** A case with its label in the one spelling that answers are compared with. `place` names it in an error. */
export function toCase(value: unknown, place: string): LabelledCase {
  try {
    const result = check(caseSchema, value);
    if (!("value" in result)) throw new Error(`"${result.field || "the case"}": ${result.problem}`);
    const isSet = ([name, one]: [string, unknown]): boolean =>
      one !== undefined &&
      !(Array.isArray(one) && one.length === 0 && name !== "expected" && name !== "state");
    const fields = Object.fromEntries(Object.entries(result.value).filter(isSet)) as typeof result.value;
    const messages = fields.messages && withTidyRoles(fields.messages);
    if (!messages === (fields.state === undefined)) throw new Error('it needs either "messages" or "state"');
    if (fields.facts && !messages) throw new Error('"facts" go beside "messages"');
    const labelled = { ...fields, ...(messages && { messages }) } as LabelledCase;
    return { ...labelled, expected: expectedOf(questionOf(labelled), fields.expected) };
  } catch (error) {
    throw new YeanayError(
      "invalid_file",
      `${place}: ${(error as Error).message.replace("Invalid option ", "")}`,
    );
  }
}

function withTidyRoles(messages: readonly object[]): object[] {
  const read = messages.map((message, at) => ({ message, ...readMessage(message, at) }));
  const isRead = ({ role, hidden, pieces }: (typeof read)[number]): boolean =>
    !hidden && role !== "system" && (hasText(textIn(pieces())) || pieces().some(isFields));
  if (!read.map(isRead).includes(true)) throw new Error('"messages" hold no text that a model would read');
  return read.map(({ message, role }) => ("role" in message ? { ...message, role } : message));
}

function expectedOf(question: Question | MultiChoiceQuestion, given: unknown): LabelledCase["expected"] {
  const fold = (text: unknown): string => String(text).trim().toLowerCase().normalize();
  const among = (names: readonly string[], one: unknown, problem: string): string => {
    const found = names.find((name) => name === one) ?? names.find((name) => fold(name) === fold(one));
    if (found === undefined) throw new Error(`"expected" must be ${problem}`);
    return found;
  };
  if (question.kind === "yesNo")
    return BOOLEANS.get(
      among([...BOOLEANS.keys()], given, 'true or false where there are no "options"'),
    ) as boolean;
  if (question.kind === "score") return among(question.levels, given, 'one of "levels"');
  if (question.kind === "choice")
    return among(
      [...outcomesOf(question), ...(question.fallback ? [question.fallback] : [])],
      given,
      'one of "options", or "none of these"',
    );
  const names = question.options.map(({ name }) => name);
  return [...new Set((given as unknown[]).map((one) => among(names, one, 'a list of "options"')))];
}
