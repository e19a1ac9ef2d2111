import * as z from "zod/mini";
import type { Subject } from "../client/options";
import type { ForeignDecider } from "../foreign/decide-foreign";
import { type SystemOneAnswer, toSystemOneAnswers } from "../foreign/system-one-answer";
import type { ForeignQuestion } from "../foreign/translate";
import { optionError } from "../validation/errors";
import { type Fields, isFields } from "../validation/is-object";
import { parseOptions } from "../validation/parse";
import { MAX_QUESTIONS, subjectOf } from "./subject";

const common = { instructions: z.string(), name: z.nullish(z.string()) };
const description = z.nullish(z.string());
const questionSchema = z.discriminatedUnion(
  "type",
  [
    z.object({ type: z.literal("predicate"), ...common }),
    z.object({
      type: z.literal("choice"),
      ...common,
      choices: z
        .array(z.object({ value: z.union([z.string(), z.boolean()]), description }))
        .check(
          z.refine(
            (all) => new Set(all.map(({ value }) => `${value}`)).size === all.length,
            "a value stands twice",
          ),
        ),
    }),
    z.object({
      type: z.literal("score"),
      ...common,
      levels: z.array(z.object({ label: z.string(), description })),
    }),
  ],
  'expected "predicate", "choice" or "score"',
);
const requestSchema = z.object({
  input: z.union([z.string(), z.array(z.looseObject({}))], "expected text or messages"),
  questions: z.array(questionSchema).check(z.minLength(1), z.maxLength(MAX_QUESTIONS)),
});

type Question = z.infer<typeof questionSchema>;

export async function answerOpenai(
  { decide }: ForeignDecider,
  body: unknown,
  signal: AbortSignal,
): Promise<unknown> {
  const { input, questions } = parseOptions(requestSchema, body);
  const byIndex = Object.fromEntries(questions.map(toForeign).entries());
  const { answers, model, usage } = await decide(
    typeof input === "string" ? subjectOf(input) : ofItems(input),
    byIndex,
    signal,
  );
  const given = toSystemOneAnswers(byIndex, answers);
  const { inputTokens = 0, outputTokens = 0 } = usage;
  return {
    model,
    answers: questions.map((question, at) => ({
      name: question.name ?? null,
      ...toAnswer(question, given[at] as SystemOneAnswer),
    })),
    usage: {
      input_tokens: inputTokens,
      input_tokens_details: { cached_tokens: 0, cache_write_tokens: 0 },
      output_tokens: outputTokens,
      output_tokens_details: { reasoning_tokens: 0 },
      total_tokens: inputTokens + outputTokens,
    },
  };
}

function ofItems(items: readonly Fields[]): Subject {
  const parts = items.flatMap(({ content }) => (Array.isArray(content) ? content.filter(isFields) : []));
  if (parts.some(({ type }) => /^input_(?:image|file|audio)$/.test(`${type}`)))
    throw optionError("input", "pictures and files are not read");
  if (items.length === 1 && parts.length === 1 && parts[0]?.type === "input_json")
    return subjectOf(parts[0].data);
  const asText = (part: unknown): unknown =>
    isFields(part) && part.type === "input_json"
      ? { type: "input_text", text: JSON.stringify(part.data) }
      : part;
  return {
    messages: items.map((item) =>
      Array.isArray(item.content) ? { ...item, content: item.content.map(asText) } : item,
    ),
  };
}

function toForeign(question: Question): ForeignQuestion {
  const { instructions } = question;
  if (question.type === "predicate") return { type: "noul", instructions };
  if (question.type === "choice")
    return {
      type: "choice",
      instructions,
      criteria: Object.fromEntries(question.choices.map((one) => [one.value, one.description])),
    };
  const criteria = question.levels.map(({ label, description }) =>
    description ? `${label} (${description})` : label,
  );
  return { type: "score", instructions, criteria };
}

function toAnswer(question: Question, answer: SystemOneAnswer): object {
  if (answer.type === "noul") return { type: "predicate", probability: answer.noul };
  if (answer.type === "refusal" || question.type === "predicate") return answer;
  const { type, confidence, probabilities } = answer;
  if (question.type === "score") {
    const listed = question.levels.map(({ label }, value) => ({
      value,
      label,
      probability: probabilities[value],
    }));
    return { type, score: "score" in answer && answer.score, confidence, probabilities: listed };
  }
  const choice = question.choices.find(
    ({ value }) => "choice" in answer && `${value}` === answer.choice,
  )?.value;
  return {
    type,
    choice,
    confidence,
    probabilities: question.choices.map(({ value }) => ({ value, probability: probabilities[`${value}`] })),
  };
}
