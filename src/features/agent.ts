import * as z from "zod/mini";
import { wholeNumber } from "../validation/parse";
import { MAX_DEPTH } from "../window/message";
import { idSchema } from "./asking";

/** When an agent works: before the reply, beside it, or after it. */
export type AgentPhase = "pre_generation" | "parallel" | "post_processing";

/** What decides whether an agent runs. Other fields are ignored, and `null` counts as left out. */
export interface Agent {
  /** Names the agent in `turn.report()`. Default: its index in the list. */
  readonly id?: string | number | null;
  /** One must occur in the scanned messages, in any letter case. Up to 100. Default: none is needed. */
  readonly activationKeywords?: readonly string[] | null;
  /** How many messages the keywords and the question see, 1 to 200. Default: 5. */
  readonly activationScanDepth?: number | null;
  /** A yes/no statement of up to 500 characters. A no skips the agent; no answer runs it. Default: none. */
  readonly activationQuestion?: string | null;
  /** The probability, 0.05 to 0.95, at or above which it is yes. Default: the turn's, else the model's. */
  readonly activationThreshold?: number | null;
  /** Skips the agent, unasked, without a picture or clip in this many of the newest messages, 1 to 50. */
  readonly activationMediaWithin?: number | null;
  /** Above 0, `activationMediaWithin` wants a picture. None is sent to a model yet. */
  readonly activationPictures?: number | null;
  /** Above 0, `activationMediaWithin` wants a video or a sound. */
  readonly activationClips?: number | null;
  /** Runs the agent unasked this many messages after its last run, 1 to 100. Default: never. */
  readonly activationMaxSkip?: number | null;
  /** How many messages must pass between runs, the coming reply included, 1 to 100. Default: 1. */
  readonly runInterval?: number | null;
  /** The `id` of the message at which the agent last ran. If unset or not found, a run counts as overdue. */
  readonly lastRunMessageId?: string | number | null;
  /** `post_processing` runs only after the reply, the others only before it. Default: on either side. */
  readonly phase?: AgentPhase | null;
}

const MAX_QUESTION_LENGTH = 500;

export const agentSchema = z.object({
  id: z.nullish(idSchema),
  activationKeywords: z.nullish(z.array(z.string()).check(z.maxLength(100))),
  activationScanDepth: z.nullish(wholeNumber(1, MAX_DEPTH)),
  activationQuestion: z.nullish(
    z.string().check(
      z.trim(),
      z.refine(
        (text) => text.length <= 2 * MAX_QUESTION_LENGTH && [...text].length <= MAX_QUESTION_LENGTH,
        `expected at most ${MAX_QUESTION_LENGTH} characters`,
      ),
    ),
  ),
  activationThreshold: z.nullish(z.number().check(z.gte(0.05), z.lte(0.95))),
  activationMediaWithin: z.nullish(wholeNumber(0, 50)),
  activationPictures: z.nullish(wholeNumber(0, 3)),
  activationClips: z.nullish(wholeNumber(0, 1)),
  activationMaxSkip: z.nullish(wholeNumber(1, 100)),
  runInterval: z.nullish(wholeNumber(1, 100)),
  lastRunMessageId: z.nullish(idSchema),
  phase: z.nullish(z.enum(["pre_generation", "parallel", "post_processing"])),
});
