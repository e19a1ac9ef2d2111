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
  /** Its name in `client.use()` and in answers, unique in a client. Default: its own, such as "typesafe". */
  id?: string;
  /**
   * The probability, 0 to 1, at or above which an answer is yes, unless the call or question sets its own.
   * Default: 0.5, or 0.1 for a built-in Open-Jev model without a profile.
   */
  threshold?: number;
  /**
   * Milliseconds for each statement in a request, 500 to 30,000; each option of a choice counts as one.
   * Retries count, queueing and loading do not. Past it, what is still open is unanswered, as `timeout`.
   * Default: 1,500 on `typesafe`, `openrouter` and `systemOne`; 4,000 on most others. A model that is
   * reasoning gets at least 20,000.
   */
  timeLimitMs?: number;
  /**
   * The most tokens of chat or `state` to send, 1 to 30,000. Past it, a chat loses its oldest messages, then
   * the start of the newest; a `state` is never cut, and is unanswered, as `too_large`.
   * Default: 30,000 on `typesafe` and `openrouter`; else about 3,500, or what the model's context allows.
   */
  tokenBudget?: number;
  /** Requests at once, 1 to 256; more queue. Default: 32 on `typesafe` and `openrouter`, else mostly 1. */
  concurrency?: number;
  /** Corrects probabilities; from `calibrate()`. `null` is none. Default: the model's own, if it has one. */
  profile?: CalibrationProfile | null;
}

export interface ProviderDefinition extends ProviderMethods {
  /** The provider's name in a client, unless its user passes another `id`. */
  readonly id: string;
  /** The model's name. Without a model or a fingerprint, cached answers serve only this provider object. */
  readonly model?: string;
  /** What else tells this model from another of its name, such as a server's address or a checksum. */
  readonly fingerprint?: string;
  /** Limits and traits that differ from the defaults. A function is called anew for each request. */
  readonly settings?: Partial<ProviderSettings> | (() => Partial<ProviderSettings>);
}

const TIME_LIMIT_MS = 4_000;
/** A default deadline leaves a lone turn the whole time limit for nearly all its statements. */
const STATEMENTS_IN_DEADLINE = 30;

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

export function resolveSettings(
  declared: Partial<ProviderSettings>,
  overrides: ProviderOptions = {},
): ProviderSettings {
  const profile = overrides.profile === null ? undefined : (overrides.profile ?? declared.profile);
  const timeLimitMs = overrides.timeLimitMs ?? declared.timeLimitMs ?? TIME_LIMIT_MS;
  const leastMs = declared.thinks ? THINKING_TIME_LIMIT_MS : 0;
  return {
    threshold: overrides.threshold ?? (profile?.yesNo ? undefined : declared.threshold) ?? 0.5,
    timeLimitMs: Math.max(timeLimitMs, leastMs),
    tokenBudget: overrides.tokenBudget ?? declared.tokenBudget ?? 3_500,
    concurrency: overrides.concurrency ?? declared.concurrency ?? 1,
    batchSize: declared.batchSize ?? 255,
    briefStatements: declared.briefStatements ?? declared.batchSize === 1,
    deadlineMs: declared.deadlineMs ?? STATEMENTS_IN_DEADLINE * Math.max(TIME_LIMIT_MS, leastMs),
    profile,
    local: declared.local ?? false,
    runtime: declared.runtime,
    billed: declared.billed ?? false,
    thinks: declared.thinks ?? false,
    thinkBeforeReply: declared.thinkBeforeReply ?? false,
  };
}
