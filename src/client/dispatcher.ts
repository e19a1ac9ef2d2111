import type { Phase } from "../policy/deferring";
import type { ProviderSettings } from "../provider/contract";
import type { Answer } from "../questions/answer";
import type { Question } from "../questions/question";
import type { Failure } from "../questions/reason";
import type { ChatState, State } from "../window/state";
import type { ClientEvents } from "./events";
import type { TestReport } from "./self-test";

/** Questions about one state. */
export interface Call {
  /** Names it in events and spans. */
  readonly id: string;
  /** What `decide()` was given each question under. */
  readonly keys?: ReadonlyMap<Question, string>;
  /** Not yet fitted to a token budget. */
  readonly state: State;
  readonly questions: readonly Question[];
  readonly threshold?: number;
  readonly phase?: Phase;
  /** Default: the provider's. */
  readonly deadlineMs?: number;
  /** When the deadline began, by `performance.now()`, for a call that shares it with earlier ones. */
  readonly startedAt?: number;
  readonly signal?: AbortSignal;
  readonly chatId?: string | number | null;
  /** The same for all the calls of one turn, which share a place in the queue and fail as one. */
  readonly turn?: object;
  /** Set for each provider of a chain but the last. */
  readonly hasFallback?: boolean;
  readonly onRequest?: (request: ClientEvents["request"]) => unknown;
}

export interface DraftCall extends Pick<Call, "signal" | "chatId"> {
  /** Its last message is being typed. */
  readonly state: ChatState;
  /** With none, they are guessed. */
  readonly questions: readonly Question[];
}

/** Whether a provider can answer now, and if not, why. */
export type Availability =
  | { readonly available: true; readonly reason?: undefined; readonly message?: undefined }
  | ({ readonly available: false } & Failure);

/** Takes calls to one provider, or through a chain of them. No method rejects. */
export interface Dispatcher {
  readonly id: string;
  readonly model: string | undefined;
  readonly fingerprint: string;
  /** Whether a question's threshold decides who answers it, as in a chain with a margin. */
  readonly routesByThreshold: boolean;
  readonly isRetired: boolean;
  settings(): ProviderSettings;
  /** An answer for each question, in order. */
  ask(call: Call): Promise<Answer[]>;
  ready(signal?: AbortSignal): Promise<Availability>;
  check(): Promise<Availability>;
  test(signal?: AbortSignal): Promise<TestReport>;
  prepare(draft: DraftCall): Promise<void>;
  /** Ends its work for good, also that of the turns which still hold it. */
  retire(): void;
}

export function newCallId(): string {
  return Math.floor(Math.random() * 2 ** 53)
    .toString(16)
    .padStart(14, "0");
}

export const NO_PROVIDER: Failure = {
  reason: "no_provider",
  message: "Decisions are off. Pass a provider to the client, or pick a registered one with use().",
};

export const EMPTY_WINDOW: Failure = {
  reason: "empty_window",
  message:
    "There is no text to ask about. Hidden messages and pictures are never sent; system and tool messages need `include`.",
};

export function unavailable({ reason, message }: Failure): Availability {
  return { available: false, reason, message };
}

export function deadlinePassed(deadlineMs: number): Failure {
  return {
    reason: "timeout",
    message: `The deadline of ${Math.round(deadlineMs)} ms passed. Raise deadlineMs, or ask fewer questions.`,
  };
}
