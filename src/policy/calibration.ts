import * as z from "zod/mini";
import { NONE_OF_THESE } from "../questions/question";
import { versionSchema } from "../validation/parse";
import { logOdds, safeLog, sigmoid, softmax } from "./odds";

/** A small correction fitted to one model, after which 0.5 means an even chance. Plain JSON. */
export interface CalibrationProfile {
  /** The format's version. Typed as a number so that an imported JSON file fits. */
  readonly version: number;
  /** The model that it was fitted to, for people to read. */
  readonly model?: string;
  /** The calibrated log-odds are `scale × raw + bias`. */
  readonly yesNo?: { readonly scale: number; readonly bias: number };
  /**
   * Each option's log-probability is multiplied by `scale`. `noneBias` is added to "none of these", and `firstBias`
   * to the first option, which a chat model may favour or shun for its letter.
   */
  readonly choice?: { readonly scale: number; readonly noneBias: number; readonly firstBias?: number };
}

export const PROFILE_VERSION = 1;

const scale = z.number().check(z.positive());

export const profileSchema: z.ZodMiniType<CalibrationProfile> = z.object({
  version: versionSchema(PROFILE_VERSION, "calibration profile"),
  model: z.optional(z.string()),
  yesNo: z.optional(z.object({ scale, bias: z.number() })),
  choice: z.optional(z.object({ scale, noneBias: z.number(), firstBias: z.optional(z.number()) })),
});

export function calibrateYesNo(
  probability: number,
  { scale, bias }: NonNullable<CalibrationProfile["yesNo"]>,
): number {
  return sigmoid(scale * logOdds(probability) + bias);
}

export function calibrateChoice(
  probabilities: readonly number[],
  outcomes: readonly string[],
  { scale, noneBias, firstBias = 0 }: NonNullable<CalibrationProfile["choice"]>,
): number[] {
  const biases = outcomes.map(
    (name, index) => (name === NONE_OF_THESE ? noneBias : 0) + (index === 0 ? firstBias : 0),
  );
  return softmax(probabilities.map((p, index) => scale * safeLog(p) + (biases[index] as number)));
}
