import * as z from "zod/mini";
import { type CalibrationProfile, PROFILE_VERSION } from "../policy/calibration";
import { sum } from "../policy/odds";
import { NONE_OF_THESE, outcomesOf } from "../questions/question";
import { YeanayError } from "../validation/errors";
import { parseOptions } from "../validation/parse";
import { questionOf } from "./cases";
import { fit, type Observation } from "./fit";
import type { CaseResult, Evaluation } from "./report";

export interface CalibrateOptions {
  /** The model's name, stored in the profile for people to read. */
  model?: string;
}

const MIN_CASES = 30;
const MIN_OF_EACH_LABEL = 5;
/** The gain in log-likelihood that one more weight reaches by chance one time in twenty. */
const SIGNIFICANT_GAIN = 1.92;

const calibrateOptions = z.strictObject({ model: z.optional(z.string()) });

/**
 * Fits a profile to an evaluation's raw probabilities. Yes/no and choices are fitted apart, and each takes 30
 * answered cases. It throws if neither has them, or if the yes/no cases have too few of one label.
 */
export function calibrate(
  { results }: Pick<Evaluation, "results">,
  options: CalibrateOptions = {},
): CalibrationProfile {
  const { model } = parseOptions(calibrateOptions, options);
  const usable = results.filter(({ answer }) => answer.status === "answered" && answer.basis !== "binary");
  const yesNo = usable.flatMap(yesNoObservation);
  const choices = usable.flatMap(choiceObservation);
  if (yesNo.length < MIN_CASES && choices.length < MIN_CASES) {
    const lost = results.length - usable.length;
    const aside = lost > 0 ? ` Another ${lost} went unanswered or got only a bare 0 or 1.` : "";
    throw refusal(
      `Too few cases: a profile needs ${MIN_CASES} yes/no cases or ${MIN_CASES} choices, and there are ${yesNo.length} and ${choices.length}.${aside}`,
    );
  }
  return {
    version: PROFILE_VERSION,
    ...(model !== undefined && { model }),
    ...(yesNo.length >= MIN_CASES && { yesNo: fitYesNo(yesNo) }),
    ...(choices.length >= MIN_CASES && { choice: fitChoice(choices) }),
  };
}

function refusal(message: string): YeanayError {
  return new YeanayError("invalid_option", message);
}

/** Each option of a multiple choice is a statement of its own. */
function yesNoObservation({ case: { expected }, answer }: CaseResult): Observation[] {
  const observe = (raw: number, isTrue: unknown): Observation => ({
    probabilities: [raw, 1 - raw],
    biased: [0],
    expected: isTrue ? 0 : 1,
  });
  if ("rawProbability" in answer) return [observe(answer.rawProbability, expected)];
  if (!("rawProbabilities" in answer) || !Array.isArray(expected)) return [];
  return Object.entries(answer.rawProbabilities).map(([name, raw]) => observe(raw, expected.includes(name)));
}

function choiceObservation({ case: labelled, answer }: CaseResult): Observation[] {
  const question = questionOf(labelled);
  if (!("rawProbabilities" in answer) || question.kind !== "choice") return [];
  const names = outcomesOf(question);
  const probabilities = names.map((name) => answer.rawProbabilities[name] ?? 0);
  const expected = names.indexOf(String(labelled.expected));
  return expected < 0 || names.length < 2
    ? []
    : [{ probabilities, biased: [names.indexOf(NONE_OF_THESE)], expected }];
}

function fitYesNo(observations: readonly Observation[]): CalibrationProfile["yesNo"] {
  const yeses = observations.filter(({ expected }) => expected === 0).length;
  const noes = observations.length - yeses;
  if (Math.min(yeses, noes) < MIN_OF_EACH_LABEL) {
    throw refusal(
      `A profile needs both labels: at least ${MIN_OF_EACH_LABEL} true and ${MIN_OF_EACH_LABEL} false cases, and there are ${yeses} and ${noes}.`,
    );
  }
  const {
    scale,
    biases: [bias = 0],
  } = fit(observations);
  return { scale, bias };
}

function fitChoice(all: readonly Observation[]): CalibrationProfile["choice"] {
  const listed = all.filter(({ expected, biased }) => expected !== biased[0]);
  if (listed.length < MIN_OF_EACH_LABEL) {
    throw refusal(
      `A profile needs both labels: at least ${MIN_OF_EACH_LABEL} choices must expect something other than "${NONE_OF_THESE}".`,
    );
  }
  // Cases that hardly ever expect "none of these" would teach the profile never to pick it.
  const observations =
    all.length - listed.length < MIN_OF_EACH_LABEL ? all.map((each) => ({ ...each, biased: [-1] })) : all;
  const plain = fit(observations);
  const ordered =
    isShuffled(listed) && fit(observations.map((each) => ({ ...each, biased: [...each.biased, 0] })));
  const {
    scale,
    biases: [noneBias = 0, firstBias],
  } = ordered && plain.loss - ordered.loss > SIGNIFICANT_GAIN ? ordered : plain;
  return { scale, noneBias, ...(firstBias !== undefined && { firstBias }) };
}

/** Whether the right option stands first about as often as by chance. If not, a fit would learn the labeller's habit. */
function isShuffled(observations: readonly Observation[]): boolean {
  const chances = observations.map(
    ({ probabilities, biased }) => 1 / (probabilities.length - Number(biased[0] !== -1)),
  );
  const firsts = observations.filter(({ expected }) => expected === 0).length;
  return Math.abs(firsts - sum(chances)) < 2 * Math.sqrt(sum(chances.map((chance) => chance * (1 - chance))));
}
