import type { CalibrationProfile } from "../policy/calibration";
import type { Phase } from "../policy/deferring";
import type { Reading } from "../policy/to-answer";
import type { Question } from "../questions/question";
import type { Failure } from "../questions/reason";
import type { State } from "../window/state";

export const CONTRACT_VERSION = 1;
export const THINKING_TIME_LIMIT_MS = 20_000;

/** A provider's defaults and limits. They are read anew for each request, so they may follow what it learns. */
export interface ProviderSettings {
  /** Yes means `probability >= threshold`. Default: 0.5. */
  readonly threshold: number;
  /** The time allowed for each statement that a request carries. Default: 4,000. */
  readonly timeLimitMs: number;
  /** The size of the window. Default: 3,500. */
  readonly tokenBudget: number;
  /** How many requests may be in flight. Default: 1. */
  readonly concurrency: number;
  /** How many questions one request may carry. At 1, a turn asks nested statements only when reached. Default: 255. */
  readonly batchSize: number;
  /**
   * Whether features put each item in a short statement of its own, as a small model needs. Otherwise they use
   * longer wordings and numbered lists. Default: true if `batchSize` is 1.
   */
  readonly briefStatements: boolean;
  /** The cap on a whole call or turn, where the host sets none. Default: 120,000, or 600,000 if the model thinks. */
  readonly deadlineMs: number;
  readonly profile?: CalibrationProfile;
  /** Whether the model runs on this computer. Default: false. */
  readonly local: boolean;
  /** What runs a local model, such as "native" or "wasm", for `client.providers()` to show. */
  readonly runtime?: string;
  /** Whether requests cost money. A billed provider is never sent a warm-up or a pre-reading. Default: false. */
  readonly billed: boolean;
  /** Whether the model reasons before it answers, which raises the time limit to at least 20 s. Default: false. */
  readonly thinks: boolean;
  /** Whether a model that thinks is asked before the reply too. Default: false. */
  readonly thinkBeforeReply: boolean;
}

/** How far a download or a conversion has come. */
export interface Progress {
  readonly stage: "download" | "convert" | "install";
  /** The file or step in hand. */
  readonly name: string;
  /** Bytes so far. */
  readonly done: number;
  /** Bytes in all, where known. */
  readonly total?: number;
}

/** What a provider may tell the client's listeners. */
export type ProviderEvent =
  ({ readonly type: "progress" } & Progress) | { readonly type: "thinking"; readonly thinks: boolean };

export interface ProviderContext {
  /** Aborted when the result is no longer wanted. */
  readonly signal: AbortSignal;
  emit(event: ProviderEvent): void;
}

export interface Usage {
  /** Tokens in the prompts, cached ones included. */
  readonly inputTokens?: number;
  /** The input tokens that were not read again. */
  readonly cachedTokens?: number;
  readonly outputTokens?: number;
  readonly costUsd?: number;
}

/** One question's numbers, or why it has none. */
export type ProviderResult = Reading | Failure;

export interface ProviderRequest extends ProviderContext {
  readonly state: State;
  /** The state's size, by the provider's tokenizer or else by estimate. */
  readonly stateTokens: number;
  readonly questions: readonly Question[];
  /** Whether this is the fixed sample of `client.test()`. */
  readonly isTest: boolean;
  /** "beforeReply" if the chat's reply waits for these answers. */
  readonly phase: Phase | undefined;
  /** Hands in one result early, so that it is kept even if the request then fails or runs out of time. */
  settle(index: number, result: ProviderResult): void;
  /** Adds time for work that is not a statement's own, such as reading the window on a slow CPU. */
  extendTimeLimit(ms: number): void;
  /** Reports tokens and cost. Several reports add up. */
  addUsage(usage: Usage): void;
  /** Names the model that answered, where the server says so. Default: the provider's `model`. */
  reportModel(name: string): void;
  /** Shows a raw reply to the host's `debug` function. */
  debug(reply: unknown): void;
}

/** What a provider does. Only `answer` is needed. Each may throw a `ProviderError`. */
export interface ProviderMethods {
  /** Gives a result for each question, in order. Those already passed to `settle` may be left out. */
  answer(
    request: ProviderRequest,
  ): Promise<readonly (ProviderResult | undefined)[]> | readonly (ProviderResult | undefined)[];
  /** Cuts a batch into requests that fit the server, keeping its order. */
  split?(questions: readonly Question[], state: State): readonly (readonly Question[])[];
  /** How many of one call's requests may be in flight, for a server that would read the window once for each. */
  concurrencyFor?(stateTokens: number): number;
  /** Whether a server is known to be loading its model. Failures meanwhile do not open the circuit breaker. */
  isStarting?(): boolean;
  /** Loads the model. Called before each request and off its clock, so it must be quick once loaded. */
  start?(context: ProviderContext): Promise<void>;
  /** Does everything slow now, for `client.ready()`: download, load, warm up. */
  ready?(context: ProviderContext): Promise<void>;
  /** Throws if the provider could not answer now. It must be cheap, and must not load or bill anything. */
  check?(context: ProviderContext): Promise<void>;
  /** Counts a state with the model's own tokenizer. Called after `start`. */
  countTokens?(state: State): number | Promise<number>;
  /** Reads a state ahead of its questions. Its last message is unfinished, and may be empty. */
  prepare?(state: State, context: ProviderContext): Promise<void>;
  /** Works out, and keeps, the answers that will be wanted if a draft is sent as it stands. Called when typing pauses. */
  answerAhead?(state: State, questions: readonly Question[], context: ProviderContext): Promise<void>;
  dispose?(): Promise<void> | void;
}

/** Turns questions into probabilities. Make one with `defineProvider()`. */
export interface DecisionProvider extends ProviderMethods {
  readonly contractVersion: typeof CONTRACT_VERSION;
  readonly id: string;
  readonly model: string | undefined;
  /** Equal for two providers only if one's cached answers are good for the other. */
  readonly fingerprint: string;
  settings(): ProviderSettings;
}
