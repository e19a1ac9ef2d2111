import * as z from "zod/mini";
import type { ForeignDecider } from "../foreign/decide-foreign";
import { toSystemOneAnswers } from "../foreign/system-one-answer";
import { parseOptions } from "../validation/parse";
import { MAX_QUESTIONS, subjectOf } from "./subject";

const instructions = z.optional(z.unknown());
const noPictures = z.nullish(z.array(z.unknown()).check(z.maxLength(0, "pictures are not read")));
const questionSchema = z.discriminatedUnion(
  "type",
  [
    z.object({
      type: z.literal("noul"),
      instructions,
      criteria: z.nullish(z.object({ true: instructions, false: instructions })),
    }),
    z.object({ type: z.literal("choice"), instructions, criteria: z.record(z.string(), z.unknown()) }),
    z.object({ type: z.literal("score"), instructions, criteria: z.array(z.unknown()) }),
  ],
  'expected "noul", "choice" or "score"',
);
const requestSchema = z.object({
  state: z.custom((state) => state !== undefined && state !== null, "expected text or JSON"),
  questions: z
    .record(z.string(), questionSchema)
    .check(
      z.refine(
        (all) => Object.keys(all).length > 0 && Object.keys(all).length <= MAX_QUESTIONS,
        `expected 1 to ${MAX_QUESTIONS} questions`,
      ),
    ),
  images: noPictures,
  files: noPictures,
});

export async function answerSystemOne(
  { decide }: ForeignDecider,
  body: unknown,
  signal: AbortSignal,
): Promise<unknown> {
  const { state, questions } = parseOptions(requestSchema, body);
  const { answers, model, usage } = await decide(subjectOf(state), questions, signal);
  return {
    model,
    answers: toSystemOneAnswers(questions, answers),
    usage: { input_tokens: usage.inputTokens ?? 0, output_tokens: usage.outputTokens ?? 0 },
  };
}
