import type { Estimate, Evaluation, Metrics } from "../evaluation";
import { answerCells, paragraphs, table } from "./format";

function withInterval(estimate: Estimate | undefined): string {
  return estimate
    ? `${estimate.value.toFixed(3)} (${estimate.low.toFixed(2)}-${estimate.high.toFixed(2)})`
    : "-";
}

export function metricsTable(...groups: Readonly<Record<string, Metrics>>[]): string {
  const rows = groups
    .flatMap((group) => Object.entries(group))
    .map(([name, { cases, accuracy, brier, calibrationError }]) => [
      name,
      String(cases),
      ...[accuracy, brier, calibrationError].map(withInterval),
    ]);
  return table([["", "Cases", "Accuracy (95%)", "Brier score", "Calibration error"], ...rows]);
}

export function describeEvaluation(evaluation: Evaluation): string {
  const { tasks, unanswered, worstMisses, results } = evaluation;
  const reasons = Object.entries(unanswered).map(([reason, cases]) => `${cases} ${reason}`);
  const misses = worstMisses.map(({ case: labelled, answer }) => [
    labelled.id ?? `case ${results.findIndex((result) => result.case === labelled) + 1}`,
    typeof labelled.expected === "boolean"
      ? (["no", "yes"][Number(labelled.expected)] ?? "")
      : [labelled.expected].flat().join(", "),
    ...answerCells(answer),
    labelled.statement,
  ]);
  return paragraphs(
    metricsTable(tasks, { all: evaluation }),
    reasons.length > 0 && `Unanswered, and counted as wrong: ${reasons.join(", ")}.`,
    misses.length > 0 &&
      table([["Worst misses", "Expected", "Answer", "Probability", "Statement"], ...misses]),
  );
}
