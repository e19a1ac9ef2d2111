import * as z from "zod/mini";
import { digest } from "../hashing/digest";
import { profileSchema } from "../policy/calibration";
import { type ChoiceOption, optionsOf, type Question } from "../questions/question";
import { REASONS } from "../questions/reason";
import { fullStatement } from "../questions/wording";
import { optionError } from "../validation/errors";
import { parseOptions, probabilitySchema, versionSchema } from "../validation/parse";
import { type State, stateToJson } from "../window/state";

export const RECORDING_VERSION = 1;

/** A provider's answers as plain JSON, to keep in a file. Only `version` is meant to be read. */
export interface Recording {
  readonly version: number;
  readonly [field: string]: unknown;
}

const resultSchema = z.union([
  z.object({ reason: z.enum(REASONS), message: z.string() }),
  z.object({
    probability: z.optional(z.number()),
    probabilities: z.optional(z.record(z.string(), z.number())),
    binary: z.optional(z.boolean()),
  }),
]);

const recordingSchema = z.object({
  version: versionSchema(RECORDING_VERSION, "recording"),
  provider: z.string(),
  model: z.optional(z.string()),
  // Those that decide what is asked, or what an answer means.
  settings: z.object({
    threshold: probabilitySchema,
    tokenBudget: z.number(),
    batchSize: z.number(),
    briefStatements: z.optional(z.boolean()),
    profile: z.optional(profileSchema),
    thinks: z.boolean(),
    thinkBeforeReply: z.boolean(),
  }),
  // By window: its size by the model's tokenizer, and the budget that a server cut it to. A replay must cut alike.
  tokenCounts: z.record(z.string(), z.number()),
  smallerBudgets: z.record(z.string(), z.number()),
  answers: z.array(z.object({ statement: z.string(), key: z.string(), result: resultSchema })),
});

export type StoredRecording = z.infer<typeof recordingSchema>;

/** Checks a recording or its JSON text, and copies the fields that belong in one. */
export function parseRecording(recording: unknown): StoredRecording {
  let value = recording;
  try {
    if (typeof recording === "string") value = JSON.parse(recording.trim());
  } catch {
    throw optionError("recording", "this text is not JSON. Pass the file's content, not its path.");
  }
  return parseOptions(recordingSchema, value, "recording");
}

function keyOf(value: unknown): string {
  return digest(JSON.stringify(value)).slice(0, 16);
}

export function windowKey(state: State): string {
  return keyOf(stateToJson(state));
}

/** Covers what the model reads. Thresholds and fallbacks are left out, so changing one needs no new recording. */
export function answerKey(window: string, question: Question): string {
  const { kind, text } = question;
  if (kind === "yesNo") return keyOf([window, kind, fullStatement(question)]);
  const outcomes =
    kind === "score"
      ? optionsOf(question).map(levelKey)
      : question.options.map(({ name, description }) => [name, description]);
  return keyOf([window, kind, text, outcomes]);
}

const levelKey = ({ name, description }: ChoiceOption): unknown => (description ? [name, description] : name);
