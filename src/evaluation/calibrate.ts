import * as z from "zod/mini";
import { type CalibrationProfile, PROFILE_VERSION } from "../policy/calibration";
import { YeanayError } from "../questions/errors";
import { parseOptions } from "../questions/parse";
import { NONE_OF_THESE } from "../questions/question";
import { fitScaleAndBias, type Observation } from "./fit";
import type { CaseResult, Evaluation } from "./report";

export interface CalibrateOptions {
  /** The model's name, stored in the profile for people to read. */
  model?: string;
}

const MIN_CASES = 30;
const MIN_OF_EACH_LABEL = 5;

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

function yesNoObservation({ case: { expected }, answer }: CaseResult): Observation[] {
  if (!("rawProbability" in answer)) return [];
  return [
    {
      probabilities: [answer.rawProbability, 1 - answer.rawProbability],
      biased: 0,
      expected: expected ? 0 : 1,
    },
  ];
}

function choiceObservation({ case: { expected }, answer }: CaseResult): Observation[] {
  if (!("rawProbabilities" in answer)) return [];
  const names = Object.keys(answer.rawProbabilities);
  return [
    {
      probabilities: Object.values(answer.rawProbabilities),
      biased: names.indexOf(NONE_OF_THESE),
      expected: names.indexOf(String(expected)),
    },
  ];
}

function fitYesNo(observations: readonly Observation[]): CalibrationProfile["yesNo"] {
  const yeses = observations.filter(({ expected }) => expected === 0).length;
  const noes = observations.length - yeses;
  if (Math.min(yeses, noes) < MIN_OF_EACH_LABEL) {
    throw refusal(
      `A profile needs both labels: at least ${MIN_OF_EACH_LABEL} true and ${MIN_OF_EACH_LABEL} false cases, and there are ${yeses} and ${noes}.`,
    );
  }
  const [scale, bias] = fitScaleAndBias(observations);
  return { scale, bias };
}

function fitChoice(observations: readonly Observation[]): CalibrationProfile["choice"] {
  const nones = observations.filter(({ expected, biased }) => expected === biased).length;
  if (observations.length - nones < MIN_OF_EACH_LABEL) {
    throw refusal(
      `A profile needs both labels: at least ${MIN_OF_EACH_LABEL} choices must expect something other than "${NONE_OF_THESE}".`,
    );
  }
  // Cases that hardly ever expect "none of these" would teach the profile never to pick it.
  const [scale, noneBias] = fitScaleAndBias(
    nones < MIN_OF_EACH_LABEL ? observations.map((each) => ({ ...each, biased: -1 })) : observations,
  );
  return { scale, noneBias };
}
