import * as z from "zod/mini";
import type { Reading } from "../policy/to-answer";
import type { ProviderResult } from "../provider/contract";
import { outcomesOf, type Question } from "../questions/question";
import { REASONS, type Reason } from "../questions/reason";
import { functionSchema, probabilitySchema } from "../validation/parse";
import type { State } from "../window/state";

/**
 * One answer. A boolean or a probability answers a statement, a name picks an option or a level, `probabilities`
 * spreads over them, `choices` picks those of a `multiChoice()`, and `reason` leaves the question unanswered.
 */
export type ScriptedAnswer =
  | boolean
  | number
  | string
  | { readonly probabilities: Readonly<Record<string, number>> }
  | { readonly choices: readonly string[] }
  | { readonly reason: Reason; readonly message?: string };

type Answering = (
  question: Question,
  state: State,
) => ScriptedAnswer | undefined | Promise<ScriptedAnswer | undefined>;

/** An answer; a sequence, whose last answer repeats; or a function, which passes by returning nothing. */
export type ScriptedReply = ScriptedAnswer | readonly ScriptedAnswer[] | Answering;

/** A question's whole text with its names filled in, a pattern to find in that, or a predicate. */
export type QuestionMatcher = string | RegExp | ((question: Question, state: State) => boolean);

const ANSWERS =
  "expected a boolean, a probability, an option's name, { choices }, { probabilities } or { reason }";

export const answerSchema: z.ZodMiniType<ScriptedAnswer> = z.union(
  [
    z.boolean(),
    probabilitySchema,
    z.string(),
    z.strictObject({ probabilities: z.record(z.string(), z.number().check(z.gte(0))) }),
    z.strictObject({ choices: z.array(z.string()) }),
    z.strictObject({ reason: z.enum(REASONS), message: z.optional(z.string()) }),
  ],
  ANSWERS,
);
export const replySchema: z.ZodMiniType<ScriptedReply> = z.union(
  [answerSchema, z.array(answerSchema).check(z.minLength(1)), functionSchema<Answering>()],
  `${ANSWERS}; or an array of these, or a function`,
);
export const matcherSchema = z.custom<QuestionMatcher>(
  // By shape, since a runner's sandbox may have a RegExp of its own.
  (value) => typeof value === "string" || typeof value === "function" || Symbol.match in Object(value),
  "expected text, a pattern or a function",
);

const collapse = (text: string): string => text.trim().replace(/\s+/g, " ");

export function matches(matcher: QuestionMatcher, question: Question, state: State): boolean {
  if (typeof matcher === "function") return matcher(question, state);
  if (typeof matcher === "string") {
    const subject = question.kind === "yesNo" ? question.partOf?.subject : undefined;
    return (
      collapse(matcher) === collapse(question.text) ||
      collapse(matcher) === collapse(subject ?? question.text)
    );
  }
  // Unlike `test`, this keeps no position between calls of a global pattern.
  return question.text.search(matcher) >= 0;
}

export function toAnswering(reply: ScriptedReply): Answering {
  if (typeof reply === "function") return reply;
  const queue = [reply].flat();
  /** Each option of a `multiChoice()` goes through the sequence on its own. */
  const asked = new Map<string | undefined, number>();
  return (question) => {
    const option = question.kind === "yesNo" ? question.partOf?.option : undefined;
    const count = asked.get(option) ?? 0;
    asked.set(option, count + 1);
    return queue[Math.min(count, queue.length - 1)];
  };
}

/** Throws if the answer does not fit the question. */
export function toResult(answer: ScriptedAnswer, question: Question): ProviderResult {
  if (typeof answer === "object" && "reason" in answer)
    return { reason: answer.reason, message: answer.message ?? `Scripted failure: ${answer.reason}.` };
  const misfit = (expected: string): Error =>
    new Error(
      `The script answers "${question.text}" with ${JSON.stringify(answer)}, but it takes ${expected}.`,
    );
  const isYesNo = typeof answer === "boolean" || typeof answer === "number";
  if (question.kind === "yesNo") {
    if (isYesNo) return { probability: Number(answer) };
    if (question.partOf) return { probability: probabilityOf(question.partOf.option, answer) };
    throw misfit("a boolean or a probability");
  }
  const outcomes = outcomesOf(question);
  const probabilities = typeof answer === "string" ? { [answer]: 1 } : (answer as Reading).probabilities;
  if (probabilities && Object.keys(probabilities).every((name) => outcomes.includes(name)))
    return { probabilities };
  throw misfit(`one of ${JSON.stringify(outcomes)}`);
}

function probabilityOf(
  option: string,
  answer: Exclude<ScriptedAnswer, boolean | number | { reason: Reason }>,
): number {
  if (typeof answer === "string") return Number(answer === option);
  return "choices" in answer ? Number(answer.choices.includes(option)) : (answer.probabilities[option] ?? 0);
}
