import { type Answer, type Answered, type Basis, unanswered } from "../questions/answer";
import {
  byName,
  type ChoiceQuestion,
  NONE_OF_THESE,
  outcomesOf,
  type Question,
  type ScoreQuestion,
  type YesNoQuestion,
} from "../questions/question";
import type { Failure } from "../questions/reason";
import { type CalibrationProfile, calibrateChoice, calibrateYesNo } from "./calibration";
import { sum } from "./odds";

/** A model's numbers for one question, before calibration and thresholds. */
export interface Reading {
  /** For a yes/no question: the probability of yes. */
  readonly probability?: number;
  /** For a choice or a score: by option or level. A missing one is 0, and they are scaled to sum to 1. */
  readonly probabilities?: Readonly<Record<string, number>>;
  /** Set when the model gave only a word, so that the numbers are a bare 0 or 1. */
  readonly binary?: boolean;
}

export interface AnswerRules
  extends Pick<Answered, "provider" | "model" | "truncated" | "timeMs" | "tokens"> {
  readonly threshold: number;
  readonly profile: CalibrationProfile | undefined;
}

const UNUSABLE: Failure = {
  reason: "invalid_response",
  message:
    "The provider gave no usable probability for this question. Pass `debug` to the client to see its reply.",
};

/** Turns a provider's numbers into an answer: checks them, calibrates them and applies the threshold. */
export function toAnswer(question: Question, reading: Reading | undefined, rules: AnswerRules): Answer {
  const answer =
    reading &&
    (question.kind === "yesNo"
      ? toYesNoAnswer(question, reading, rules)
      : toOutcomeAnswer(question, reading, rules));
  return answer ?? unanswered(question, UNUSABLE, rules.provider);
}

function toYesNoAnswer(question: YesNoQuestion, reading: Reading, rules: AnswerRules): Answer | undefined {
  const raw = reading.probability;
  if (typeof raw !== "number" || !(raw >= 0 && raw <= 1)) return undefined;
  const fit = reading.binary ? undefined : rules.profile?.yesNo;
  const probability = fit ? calibrateYesNo(raw, fit) : raw;
  const threshold = question.threshold ?? rules.threshold;
  const yes = probability >= threshold;
  return { ...answered(reading, rules, Boolean(fit)), yes, probability, rawProbability: raw, threshold };
}

function toOutcomeAnswer(
  question: ChoiceQuestion | ScoreQuestion,
  reading: Reading,
  rules: AnswerRules,
): Answer | undefined {
  const outcomes = outcomesOf(question);
  const given = new Map(Object.entries(reading.probabilities ?? {}));
  const weights = outcomes.map((name) => given.get(name) ?? 0);
  const total = sum(weights);
  if (!weights.every((weight) => Number.isFinite(weight) && weight >= 0) || total === 0) return undefined;
  const raw = weights.map((weight) => weight / total);
  const fit = reading.binary || question.kind === "score" ? undefined : rules.profile?.choice;
  const values = fit ? calibrateChoice(raw, outcomes, fit) : raw;
  const best = outcomes[values.indexOf(Math.max(...values))] as string;
  const common = { ...answered(reading, rules, Boolean(fit)), probabilities: byName(outcomes, values) };
  if (question.kind === "choice") {
    const { minProbability = 0, fallback = NONE_OF_THESE } = question;
    const unsure = Math.max(...values) < minProbability;
    return {
      ...common,
      choice: unsure ? fallback : best,
      ...(unsure && { unsure }),
      rawProbabilities: byName(outcomes, raw),
    };
  }
  return { ...common, level: best, score: sum(values.map((p, level) => p * level)) };
}

function answered(
  reading: Reading,
  { provider, model, truncated, timeMs, tokens }: AnswerRules,
  calibrated: boolean,
): Answered {
  const uncalibrated: Basis = reading.binary ? "binary" : "raw";
  return {
    status: "answered",
    basis: calibrated ? "calibrated" : uncalibrated,
    provider,
    ...(model !== undefined && { model }),
    ...(truncated && { truncated }),
    timeMs,
    ...(tokens !== undefined && { tokens }),
  };
}
