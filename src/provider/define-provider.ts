import * as z from "zod/mini";
import { type CalibrationProfile, profileSchema } from "../policy/calibration";
import { functionSchema, parseOptions, probabilitySchema, textSchema, wholeNumber } from "../questions/parse";
import { MAX_TOKEN_BUDGET } from "../window/options";
import {
  CONTRACT_VERSION,
  type DecisionProvider,
  type ProviderMethods,
  type ProviderSettings,
  THINKING_TIME_LIMIT_MS,
} from "./contract";

/** The options that every provider takes from its user. */
export interface ProviderOptions {
  /** The name under which a client knows the provider. */
  id?: string;
  /** Yes means `probability >= threshold`. Default: the model's, or 0.5 with a profile. */
  threshold?: number;
  /** The time allowed for each statement, 500 to 30,000. */
  timeLimitMs?: number;
  /** The size of the window, 1 to 30,000. */
  tokenBudget?: number;
  /** How many requests may be in flight, 1 to 256. */
  concurrency?: number;
  /** A profile from `calibrate()`. `null` switches off the one that a catalogue model comes with. */
  profile?: CalibrationProfile | null;
}

export interface ProviderDefinition extends ProviderMethods {
  readonly id: string;
  /** The model's name. Without a model or a fingerprint, cached answers serve only this provider object. */
  readonly model?: string;
  /** What else tells this model from another of its name, such as a server's address or a checksum. */
  readonly fingerprint?: string;
  /** Whatever differs from the defaults. A function is called for each request. */
  readonly settings?: Partial<ProviderSettings> | (() => Partial<ProviderSettings>);
}

const definitionSchema = z.object({ id: textSchema, answer: functionSchema() });
const optionsSchema = z.strictObject({
  id: z.optional(textSchema),
  threshold: z.optional(probabilitySchema),
  timeLimitMs: z.optional(z.number().check(z.gte(500), z.lte(30_000))),
  tokenBudget: z.optional(wholeNumber(1, MAX_TOKEN_BUDGET)),
  concurrency: z.optional(wholeNumber(1, 256)),
  profile: z.nullish(profileSchema),
});

/**
 * Makes a provider. A factory passes on its user's `options`, less its own: they are checked here, and win
 * over the definition's settings.
 */
export function defineProvider(
  definition: ProviderDefinition,
  options: ProviderOptions = {},
): DecisionProvider {
  parseOptions(definitionSchema, definition);
  const { id = definition.id, ...overrides } = parseOptions(optionsSchema, options);
  const { model, fingerprint, settings = {}, ...methods } = definition;
  const declared = typeof settings === "function" ? settings : () => settings;
  const { threshold, profile } = resolveSettings(declared(), overrides);
  const identity = fingerprint ?? model ?? Math.random();
  return {
    ...methods,
    contractVersion: CONTRACT_VERSION,
    id,
    model,
    fingerprint: JSON.stringify([id, model, identity, threshold, profile, overrides.tokenBudget]),
    settings: () => resolveSettings(declared(), overrides),
  };
}

function resolveSettings(declared: Partial<ProviderSettings>, overrides: ProviderOptions): ProviderSettings {
  const profile = overrides.profile === null ? undefined : (overrides.profile ?? declared.profile);
  const timeLimitMs = overrides.timeLimitMs ?? declared.timeLimitMs ?? 4_000;
  return {
    threshold: overrides.threshold ?? (profile?.yesNo ? undefined : declared.threshold) ?? 0.5,
    timeLimitMs: declared.thinks ? Math.max(timeLimitMs, THINKING_TIME_LIMIT_MS) : timeLimitMs,
    tokenBudget: overrides.tokenBudget ?? declared.tokenBudget ?? 3_500,
    concurrency: overrides.concurrency ?? declared.concurrency ?? 1,
    batchSize: declared.batchSize ?? 255,
    deadlineMs: declared.deadlineMs,
    profile,
    local: declared.local ?? false,
    billed: declared.billed ?? false,
    thinks: declared.thinks ?? false,
    thinkBeforeReply: declared.thinkBeforeReply ?? false,
  };
}
