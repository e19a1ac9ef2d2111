import { sum } from "../policy/odds";
import { byName } from "../questions/question";
import type { ForeignAnswer, ForeignQuestion } from "./translate";

export type SystemOneAnswer =
  | { type: "noul"; noul: number }
  | { type: "choice"; choice: string; confidence: number; probabilities: Record<string, number> }
  | {
      type: "score";
      score: number;
      confidence: number;
      legend: Record<string, string>;
      probabilities: Record<string, number>;
    }
  | { type: "refusal" };

export function toSystemOneAnswers(
  questions: Readonly<Record<string, ForeignQuestion>>,
  answers: Readonly<Record<string, ForeignAnswer>>,
): Record<string, SystemOneAnswer> {
  return Object.fromEntries(
    Object.entries(answers).map(([id, answer]) => [
      id,
      toSystemOne(questions[id] as ForeignQuestion, answer),
    ]),
  );
}

/** With System One's `confidence`, which is 0 for an even spread and 1 for certainty. */
function toSystemOne(question: ForeignQuestion, answer: ForeignAnswer): SystemOneAnswer {
  if (answer.type === "refusal") return answer;
  if (answer.type === "boolean") return { type: "noul", noul: answer.probability };
  const criteria = (question as { criteria: object }).criteria;
  const keys = Object.keys(criteria);
  const picked = answer.type === "choice" ? answer.choice : `${Math.round(answer.score)}`;
  const values = keys.map((key) => answer.probabilities?.[key] ?? Number(key === picked));
  const [probabilities, best, count] = [byName(keys, values), Math.max(...values), keys.length];
  const bounded = (confidence: number): number => (count === 1 ? 1 : Math.min(1, Math.max(0, confidence)));
  if (answer.type === "choice")
    return {
      type: "choice",
      choice: picked,
      confidence: bounded((best - 1 / count) / (1 - 1 / count)),
      probabilities,
    };
  const spread = sum(values.map((p, level) => p * Math.abs(level - values.indexOf(best))));
  const evenSpread = sum(values.map((_, level) => Math.abs(level - (count - 1) / 2))) / count;
  return {
    type: "score",
    score: answer.score,
    confidence: bounded(1 - spread / evenSpread),
    legend: { ...criteria },
    probabilities,
  };
}
