import * as z from "zod/mini";
import type { ProviderResult } from "../provider/contract";
import { outcomesOf, type Question } from "../questions/question";
import { REASONS, type Reason } from "../questions/reason";
import { functionSchema, probabilitySchema } from "../validation/parse";
import type { State } from "../window/state";

/**
 * One answer. A boolean or a probability answers a statement, a name picks an option or a level, `probabilities`
 * spreads over them, and `reason` leaves the question unanswered.
 */
export type ScriptedAnswer =
  | boolean
  | number
  | string
  | { readonly probabilities: Readonly<Record<string, number>> }
  | { readonly reason: Reason; readonly message?: string };

type Answering = (
  question: Question,
  state: State,
) => ScriptedAnswer | undefined | Promise<ScriptedAnswer | undefined>;

/** An answer; a sequence, whose last answer repeats; or a function, which passes by returning nothing. */
export type ScriptedReply = ScriptedAnswer | readonly ScriptedAnswer[] | Answering;

/** A question's whole text with its names filled in, a pattern to find in that, or a predicate. */
export type QuestionMatcher = string | RegExp | ((question: Question, state: State) => boolean);

const ANSWERS = "expected a boolean, a probability, an option's name, { probabilities } or { reason }";

export const answerSchema: z.ZodMiniType<ScriptedAnswer> = z.union(
  [
    z.boolean(),
    probabilitySchema,
    z.string(),
    z.strictObject({ probabilities: z.record(z.string(), z.number().check(z.gte(0))) }),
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
  if (typeof matcher === "string") return collapse(matcher) === collapse(question.text);
  // Unlike `test`, this keeps no position between calls of a global pattern.
  return question.text.search(matcher) >= 0;
}

export function toAnswering(reply: ScriptedReply): Answering {
  if (typeof reply === "function") return reply;
  const queue = [reply].flat();
  return () => (queue.length > 1 ? queue.shift() : queue[0]);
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
    throw misfit("a boolean or a probability");
  }
  const outcomes = outcomesOf(question);
  if (!isYesNo) {
    const probabilities = typeof answer === "string" ? { [answer]: 1 } : answer.probabilities;
    if (Object.keys(probabilities).every((name) => outcomes.includes(name))) return { probabilities };
  }
  throw misfit(`one of ${JSON.stringify(outcomes)}`);
}
