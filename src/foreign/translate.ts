import type { Answer, AnsweredChoice, AnsweredScore, AnsweredYesNo, Unanswered } from "../questions/answer";
import { choice, score, yesNo } from "../questions/builders";
import { NONE_OF_THESE, type Question } from "../questions/question";
import { optionError } from "../validation/errors";

/** A question of System One, or of the AI SDK, which calls a noul a boolean. Its texts may be any JSON. */
export type ForeignQuestion = { readonly instructions?: unknown } & (
  | {
      readonly type: "boolean" | "noul";
      readonly criteria?: { readonly true?: unknown; readonly false?: unknown } | null;
    }
  | { readonly type: "choice"; readonly criteria: Readonly<Record<string, unknown>> }
  | { readonly type: "score"; readonly criteria: readonly unknown[] }
  | { readonly type: "box" }
);

/** A model that gave only a word has no `probabilities`. A score's are by the level's index. */
export type ForeignAnswer =
  | { type: "boolean"; probability: number }
  | { type: "choice"; choice: string; probabilities?: Record<string, number> }
  | { type: "score"; score: number; probabilities?: Record<string, number> }
  | { type: "refusal" };

/** Another protocol's question: either settled unasked, or one of ours with the way back. */
export type Translation =
  | { readonly question?: undefined; readonly settled: ForeignAnswer }
  | { readonly question: Question; back(answer: Exclude<Answer, Unanswered<string>>): ForeignAnswer };

function toText(input: unknown): string {
  return typeof input === "string" ? input.trim() : input === null ? "" : (JSON.stringify(input) ?? "");
}

/** A question that our builders refuse throws an error under its id. */
export function translate(question: ForeignQuestion, id: string): Translation {
  const text = toText(question.instructions);
  try {
    if (question.type === "choice") return fromChoice(text, question.criteria);
    if (question.type === "score") return fromScore(text, question.criteria.map(toText));
    if (question.type === "boolean" || question.type === "noul")
      return fromBoolean(text, toText(question.criteria?.true), toText(question.criteria?.false));
  } catch (error) {
    throw optionError(`questions.${id}`, (error as Error).message.replace(/^Invalid option "\w+": /, ""));
  }
  throw optionError(`questions.${id}`, "expected a yes/no, choice or score question. Pictures are not read");
}

function fromBoolean(text: string, ifTrue: string, ifFalse: string): Translation {
  const inverted = !text && !ifTrue;
  const criteria = {
    ...(text && ifTrue && { true: ifTrue }),
    ...(!inverted && ifFalse && { false: ifFalse }),
  };
  return {
    question: yesNo(text || ifTrue || ifFalse, Object.keys(criteria).length > 0 ? { criteria } : {}),
    back: ({ probability }: AnsweredYesNo) => ({
      type: "boolean",
      probability: inverted ? 1 - probability : probability,
    }),
  };
}

function fromChoice(text: string, criteria: Readonly<Record<string, unknown>>): Translation {
  const names = Object.keys(criteria);
  const options = Object.fromEntries(names.map((name) => [name, toText(criteria[name])]));
  // The builder gives the caller's own "None of these" our spelling.
  const ours = (name: string): string => (name.trim().toLowerCase() === NONE_OF_THESE ? NONE_OF_THESE : name);
  return {
    question: choice(text || "The option that fits best", options, { allowNone: false }),
    back: ({ choice, probabilities, basis }: AnsweredChoice) => ({
      type: "choice",
      choice: names.find((name) => ours(name) === choice) ?? choice,
      ...(basis !== "binary" && {
        probabilities: Object.fromEntries(names.map((name) => [name, probabilities[ours(name)] ?? 0])),
      }),
    }),
  };
}

function fromScore(text: string, descriptions: readonly string[]): Translation {
  if (descriptions.length === 1) return { settled: { type: "score", score: 0, probabilities: { 0: 1 } } };
  const distinct = !descriptions.includes("") && new Set(descriptions).size === descriptions.length;
  const levels = distinct
    ? descriptions
    : descriptions.map((each, at) => `level ${at + 1} of ${descriptions.length}${each && `: ${each}`}`);
  return {
    question: score(text || "The level that fits best", levels),
    back: ({ score, probabilities, basis }: AnsweredScore) => ({
      type: "score",
      // Rounding can carry a sum a hair past the top, which the AI SDK refuses.
      score: Math.min(score, levels.length - 1),
      ...(basis !== "binary" && {
        probabilities: Object.fromEntries(levels.map((level, at) => [at, probabilities[level] ?? 0])),
      }),
    }),
  };
}
