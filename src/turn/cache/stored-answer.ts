import * as z from "zod/mini";
import { toAnswer } from "../../policy/to-answer";
import type { Answer, Unanswered } from "../../questions/answer";
import { outcomesOf, type Question } from "../../questions/question";
import { probabilitySchema } from "../../validation/parse";

export type RealAnswer = Exclude<Answer, Unanswered>;

const MAX_STORED_LENGTH = 20_000;

// Numbers by position, since an option's name may quote the chat.
const storedSchema = z.object({
  provider: z.string(),
  basis: z.enum(["calibrated", "raw", "binary"]),
  threshold: probabilitySchema,
  values: z.array(probabilitySchema),
  raw: z.array(probabilitySchema),
});

export function writeAnswer(question: Question, answer: RealAnswer): string {
  const { provider, basis } = answer;
  if ("yes" in answer) {
    const { threshold, probability, rawProbability } = answer;
    return JSON.stringify({ provider, basis, threshold, values: [probability], raw: [rawProbability] });
  }
  const inOrder = (byName: Readonly<Record<string, number>>): unknown[] =>
    question.kind === "yesNo" ? [] : outcomesOf(question).map((name) => byName[name]);
  const raw = inOrder("choice" in answer ? answer.rawProbabilities : answer.probabilities);
  return JSON.stringify({ provider, basis, threshold: 0, values: inOrder(answer.probabilities), raw });
}

/** The answer that a store's value holds, or nothing if it is anything else. */
export function readAnswer(question: Question, value: unknown): RealAnswer | undefined {
  const stored = parse(value);
  const names = question.kind === "yesNo" ? [""] : outcomesOf(question);
  if (stored?.values.length !== names.length || stored.raw.length !== names.length) return undefined;
  const { provider, basis, threshold, values, raw } = stored;
  const byName = (numbers: number[]): Record<string, number> =>
    Object.fromEntries(names.map((name, index) => [name, numbers[index] as number]));
  const reading = { probability: values[0], probabilities: byName(values) };
  const answer = toAnswer(question, reading, { provider, threshold, timeMs: 0, profile: undefined });
  if (answer.status === "unanswered") return undefined;
  if ("yes" in answer) return { ...answer, basis, rawProbability: raw[0] as number };
  return "choice" in answer ? { ...answer, basis, rawProbabilities: byName(raw) } : { ...answer, basis };
}

function parse(value: unknown): z.infer<typeof storedSchema> | undefined {
  if (typeof value !== "string" || value.length > MAX_STORED_LENGTH) return undefined;
  try {
    return storedSchema.parse(JSON.parse(value));
  } catch {
    return undefined;
  }
}
