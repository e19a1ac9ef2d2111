import pLimit from "p-limit";
import * as z from "zod/mini";
import type { AskingClient } from "../client/asking-client";
import { callSafely } from "../client/events";
import { type CallOptions, callShape } from "../client/options";
import { type CalibrationProfile, profileSchema } from "../policy/calibration";
import { type Reading, toAnswer } from "../policy/to-answer";
import type { Answer } from "../questions/answer";
import { joinOptions } from "../questions/parts";
import type { Question } from "../questions/question";
import { optionError } from "../validation/errors";
import { functionSchema, parseOptions, wholeNumber } from "../validation/parse";
import { MAX_DEPTH } from "../window/message";
import { type LabelledCase, questionOf, toCase } from "./cases";
import { type CaseResult, type Evaluation, reportOn } from "./report";

export interface EvaluateOptions extends CallOptions {
  /** How many cases are asked at once, 1 to 64. Default: 1. */
  concurrency?: number;
  /** Called after each case, with how many are done and their total. If it throws, the run goes on. */
  onProgress?: (done: number, total: number) => void;
}

const evaluateOptions = z.strictObject({
  ...callShape,
  concurrency: z.optional(wholeNumber(1, 64)),
  onProgress: z.optional(functionSchema<(done: number, total: number) => void>()),
});

/** Asks every case and reports how the provider did. The model reads all of a case's messages, unless `depth` is given. */
export function evaluate(
  client: Pick<AskingClient, "ask">,
  cases: readonly LabelledCase[],
  options: EvaluateOptions = {},
): Promise<Evaluation> {
  const { concurrency = 1, onProgress, depth = MAX_DEPTH, ...call } = parseOptions(evaluateOptions, options);
  if (!Array.isArray(cases) || cases.length === 0) throw optionError("cases", "expected at least one case");
  const checked = cases.map((value, index) => toCase(value, `Case ${index + 1}`));
  let done = 0;
  const asking = pLimit(concurrency).map(checked, async (labelled): Promise<CaseResult> => {
    const { messages, facts, state } = labelled;
    const subject = messages ? { messages, facts } : { state };
    const answer = await client.ask(questionOf(labelled), { include: ["tool"], ...call, depth, ...subject });
    callSafely((count) => onProgress?.(count, checked.length), ++done);
    return { case: labelled, answer };
  });
  return asking.then(reportOn);
}

/** What an evaluation would have given with a profile, and a threshold of 0.5. It asks nothing. */
export function rescore({ results }: Pick<Evaluation, "results">, profile: CalibrationProfile): Evaluation {
  const rules = { profile: parseOptions(profileSchema, profile, "profile"), threshold: 0.5 };
  return reportOn(
    results.map((result) => {
      const { answer } = result;
      if (answer.status === "unanswered") return result;
      const question = questionOf(result.case);
      const again = (one: Question, raw: Reading): Answer =>
        toAnswer(one, { ...raw, binary: answer.basis === "binary" }, { ...answer, ...rules });
      if ("probability" in answer)
        return { ...result, answer: again(question as Question, { probability: answer.rawProbability }) };
      const probabilities = "rawProbabilities" in answer ? answer.rawProbabilities : answer.probabilities;
      if (question.kind !== "multiChoice") return { ...result, answer: again(question, { probabilities }) };
      const parts = question.options.map(({ name }) =>
        again({ kind: "yesNo", text: name }, { probability: probabilities[name] }),
      );
      return { ...result, answer: joinOptions(question, parts) };
    }),
  );
}
