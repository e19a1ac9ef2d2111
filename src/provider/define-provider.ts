import * as z from "zod/mini";
import { type CalibrationProfile, profileSchema } from "../policy/calibration";
import {
  functionSchema,
  parseOptions,
  probabilitySchema,
  textSchema,
  wholeNumber,
} from "../validation/parse";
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
const METHODS = Object.keys({
  answer: 0,
  split: 0,
  concurrencyFor: 0,
  isStarting: 0,
  start: 0,
  ready: 0,
  check: 0,
  countTokens: 0,
  prepare: 0,
  answerAhead: 0,
  dispose: 0,
} satisfies Record<keyof ProviderMethods, 0>) as (keyof ProviderMethods)[];

const unlimited = z.literal(Number.POSITIVE_INFINITY);
const count = z.union([z.int().check(z.gte(1)), unlimited], "expected a whole number of 1 or more");
const duration = z.union([z.number().check(z.gte(0)), unlimited], "expected 0 or more");
const settingsSchema = z.partial(
  z.strictObject({
    threshold: probabilitySchema,
    timeLimitMs: duration,
    tokenBudget: count,
    concurrency: count,
    batchSize: count,
    briefStatements: z.boolean(),
    deadlineMs: duration,
    profile: profileSchema,
    local: z.boolean(),
    runtime: z.string(),
    billed: z.boolean(),
    thinks: z.boolean(),
    thinkBeforeReply: z.boolean(),
  }),
);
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
  const { model, fingerprint } = definition;
  const declared = (): Partial<ProviderSettings> =>
    typeof definition.settings === "function" ? definition.settings() : (definition.settings ?? {});
  const { threshold, profile } = resolveSettings(
    parseOptions(settingsSchema, declared(), "settings"),
    overrides,
  );
  const identity = fingerprint ?? model ?? Math.random();
  return {
    ...methodsOf(definition),
    contractVersion: CONTRACT_VERSION,
    id,
    model,
    fingerprint: JSON.stringify([id, model, identity, threshold, profile, overrides.tokenBudget]),
    settings: () => resolveSettings(declared(), overrides),
  };
}

/** Bound, since a spread would lose the methods of a class, and give an object's another `this`. */
function methodsOf(definition: ProviderMethods): ProviderMethods {
  const methods = METHODS.flatMap((name) =>
    definition[name] ? [[name, definition[name].bind(definition)]] : [],
  );
  return Object.fromEntries(methods);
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
    briefStatements: declared.briefStatements ?? declared.batchSize === 1,
    deadlineMs: declared.deadlineMs,
    profile,
    local: declared.local ?? false,
    runtime: declared.runtime,
    billed: declared.billed ?? false,
    thinks: declared.thinks ?? false,
    thinkBeforeReply: declared.thinkBeforeReply ?? false,
  };
}
