import { sum } from "../../policy/odds";
import type { Reading } from "../../policy/to-answer";
import type { ProviderResult } from "../../provider/contract";
import {
  byName,
  type ChoiceQuestion,
  optionsOf,
  type Question,
  type ScoreQuestion,
} from "../../questions/question";
import type { Failure } from "../../questions/reason";
import { fullStatement, optionText } from "../../questions/wording";
import { type Json, type State, stateToJson } from "../../window/state";
import { field } from "../http/reply";
import type { SystemOneQuestion } from "./dialect";

/** Servers round each probability to two decimals. */
const ROUNDING = 0.005 + 1e-9;
/** Lets the server's pick, made before rounding, win a tie. */
const TIE_BREAK = 1e-12;

/** Only `<|…|>` and `[|…|]`: a state may be HTML or code, whose tags the model should read as they are. */
const PIPED_TOKEN_START = /[<[](?=[|｜])/g;

const LEAST_LABEL_MASS = 0.5;
export const REFUSED: Failure = {
  reason: "no_verdict",
  message: "The model declined to answer this question.",
};
const OFF_LABEL: Failure = {
  reason: "no_verdict",
  message: "The model would rather have said something other than the possible answers. Try another model.",
};

export function wireState(state: State, asText = false): unknown {
  // A server may put the state into an ordinary chat model's prompt.
  const json = JSON.parse(JSON.stringify(stateToJson(state)), (_, item) =>
    typeof item === "string" ? item.replace(PIPED_TOKEN_START, "$& ") : item,
  );
  return typeof json !== "object" ? String(json) : asText ? JSON.stringify(json) : json;
}

/** Unless `takesCriteria`, it uses only what every known server takes: no criteria on a yes/no question. */
export function wireQuestion(
  question: Question,
  instruct = (text: string): Json => text,
  takesCriteria = false,
): SystemOneQuestion {
  const isFolded = question.kind === "yesNo" && !takesCriteria;
  const instructions = instruct((isFolded ? fullStatement(question) : question.text).toWellFormed());
  if (question.kind === "yesNo") {
    const sides = Object.entries((takesCriteria && question.criteria) || {}).flatMap(([side, text]) =>
      text ? [[side, text.toWellFormed()]] : [],
    );
    return { type: "noul", instructions, ...(sides.length > 0 && { criteria: Object.fromEntries(sides) }) };
  }
  if (question.kind === "score") {
    const levels = optionsOf(question).map((level) =>
      (level.description ? optionText(level) : level.name).toWellFormed(),
    );
    return { type: "score", instructions, criteria: levels };
  }
  const criteria = question.options.map(({ name, description }) => [
    name.toWellFormed(),
    description?.toWellFormed() ?? null,
  ]);
  return { type: "choice", instructions, criteria: Object.fromEntries(criteria) };
}

/** One answer's numbers, or nothing if they are not an answer to this question. */
export function readAnswer(
  question: Question,
  answer: unknown,
  diagnostics?: unknown,
): ProviderResult | undefined {
  if (field(answer, "type") === "refusal") return REFUSED;
  // vLLM scales the labels up to sum to 1, however little of the probability fell on them.
  if (Number(field(diagnostics, "label_mass") ?? 1) < LEAST_LABEL_MASS) return OFF_LABEL;
  const type = question.kind === "yesNo" ? "noul" : question.kind;
  if ((field(answer, "type") ?? type) !== type) return undefined;
  if (question.kind === "choice") return readChoice(question, answer);
  if (question.kind === "score") return readScore(question, answer);
  const probability = field(answer, "noul");
  return typeof probability === "number" ? { probability } : undefined;
}

function readChoice({ options }: ChoiceQuestion, answer: unknown): Reading | undefined {
  const names = options.map(({ name }) => name);
  const labels = names.map((name) => name.toWellFormed());
  const choice = field(answer, "choice");
  const picked = labels.indexOf(choice as string);
  if (choice != null && picked < 0) return undefined;
  const given = field(answer, "probabilities");
  // OpenRouter may leave the probabilities out.
  if (given == null)
    return picked < 0 ? undefined : { probabilities: { [names[picked] as string]: 1 }, binary: true };
  const values = distribution(given, labels);
  const tied = values?.some((value, index) => index < picked && value === values[picked]);
  return values && named(names, tied ? values.with(picked, (values[picked] as number) + TIE_BREAK) : values);
}

function readScore({ levels }: ScoreQuestion, answer: unknown): Reading | undefined {
  const given = field(answer, "probabilities");
  const indexes = [...levels.keys()];
  if (given != null) {
    const values = distribution(given, indexes);
    return values && named(levels, values);
  }
  const score = field(answer, "score");
  if (typeof score !== "number" || score < 0 || score > levels.length - 1) return undefined;
  // The two nearest levels share the weight, so that the expected level is the server's score.
  return named(
    levels,
    indexes.map((level) => Math.max(0, 1 - Math.abs(level - score))),
  );
}

function distribution(given: unknown, keys: readonly (string | number)[]): number[] | undefined {
  const values = keys.map((key) => field(given, key) ?? 0);
  if (!values.every((value) => typeof value === "number")) return undefined;
  return Math.abs(sum(values) - 1) <= ROUNDING * keys.length ? values : undefined;
}

function named(names: readonly string[], values: readonly number[]): Reading {
  return { probabilities: byName(names, values) };
}
