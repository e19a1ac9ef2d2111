import * as z from "zod/mini";
import { toAnswer } from "../../policy/to-answer";
import type { Answer, Unanswered } from "../../questions/answer";
import { byName, outcomesOf, type Question } from "../../questions/question";
import { probabilitySchema } from "../../validation/parse";

export type RealAnswer = Exclude<Answer, Unanswered<string>>;

const MAX_STORED_LENGTH = 20_000;

// Numbers by position, since an option's name may quote the chat.
const storedSchema = z.object({
  provider: z.string(),
  model: z.optional(z.string()),
  truncated: z.optional(z.literal(true)),
  basis: z.enum(["calibrated", "raw", "binary"]),
  threshold: probabilitySchema,
  values: z.array(probabilitySchema),
  raw: z.array(probabilitySchema),
});

export function writeAnswer(question: Question, answer: RealAnswer): string {
  const { provider, basis, model, truncated } = answer;
  const origin = { provider, basis, model, truncated };
  if ("yes" in answer) {
    const { threshold, probability, rawProbability } = answer;
    return JSON.stringify({ ...origin, threshold, values: [probability], raw: [rawProbability] });
  }
  const inOrder = (values: Readonly<Record<string, number>>): unknown[] =>
    question.kind === "yesNo" ? [] : outcomesOf(question).map((name) => values[name]);
  const raw = inOrder("choice" in answer ? answer.rawProbabilities : answer.probabilities);
  return JSON.stringify({ ...origin, threshold: 0, values: inOrder(answer.probabilities), raw });
}

/** The answer that a store's value holds, or nothing if it is anything else. */
export function readAnswer(question: Question, value: unknown): RealAnswer | undefined {
  const stored = parse(value);
  const names = question.kind === "yesNo" ? [""] : outcomesOf(question);
  if (stored?.values.length !== names.length || stored.raw.length !== names.length) return undefined;
  const { basis, values, raw } = stored;
  const reading = { probability: values[0], probabilities: byName(names, values) };
  const answer = toAnswer(question, reading, { ...stored, timeMs: 0, profile: undefined });
  if (answer.status === "unanswered") return undefined;
  if ("yes" in answer) return { ...answer, basis, rawProbability: raw[0] as number };
  return "choice" in answer
    ? { ...answer, basis, rawProbabilities: byName(names, raw) }
    : { ...answer, basis };
}

function parse(value: unknown): z.infer<typeof storedSchema> | undefined {
  if (typeof value !== "string" || value.length > MAX_STORED_LENGTH) return undefined;
  try {
    return storedSchema.parse(JSON.parse(value));
  } catch {
    return undefined;
  }
}
