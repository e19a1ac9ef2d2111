import { EventEmitter } from "eventemitter3";
import { ProviderError } from "../policy/provider-error";
import type { Progress, ProviderContext, Usage } from "../provider/contract";
import type { Answer } from "../questions/answer";
import type { Question } from "../questions/question";
import type { Failure } from "../questions/reason";
import type { State } from "../window/state";
import type { Tracer } from "./tracing";

/** Something that a turn could not use or keep. The chat goes on. Later versions may add codes. */
export interface Problem {
  readonly code:
    | "snapshot_damaged"
    | "snapshot_of_other_chat"
    | "rewound_too_far"
    | "variable_dropped"
    | "timers_dropped"
    | "options_dropped"
    | "unknown_macro"
    | "chat_text_cut";
  readonly message: string;
}

/** The client's events by name. None holds a key, chat text or a statement, which may quote the chat. */
export interface ClientEvents {
  /** A question was answered by a provider, or left unanswered. */
  answer: {
    readonly answer: Answer;
    /** The same in all the events and spans of one `ask()`, `decide()` or batch of a turn. */
    readonly callId: string;
    /** The question's name in `decide()`. A `multiChoice()` gives an event for each option. */
    readonly key?: string;
  };
  /** A request to a provider ended, retries included. */
  request: {
    readonly callId: string;
    readonly provider: string;
    /** As its server names it. */
    readonly model: string | undefined;
    readonly questions: number;
    readonly timeMs: number;
    /** The size of the window that was sent. */
    readonly stateTokens: number;
    readonly usage: Usage;
    readonly failure?: Failure;
  };
  /** A model is being downloaded or converted. */
  progress: { readonly provider: string } & Progress;
  /** A chat model on `thinking: "auto"` was switched to thinking, or back. */
  thinking: { readonly provider: string; readonly thinks: boolean };
  /** A provider's circuit breaker opened or closed. */
  circuit: { readonly provider: string; readonly open: boolean };
  /** A turn could not use or keep something that it was given. `turn.problems()` lists these too. */
  problem: Problem;
  /** `use()` changed the provider. */
  provider: { readonly provider: string | null };
}

/** What `debug` is given. Unlike events, these hold the chat. */
export type DebugEntry = { readonly provider: string } & (
  | { readonly type: "request"; readonly state: State; readonly questions: readonly Question[] }
  | { readonly type: "reply"; readonly reply: unknown }
  | { readonly type: "error"; readonly error: unknown }
  | { readonly type: "answer"; readonly question: Question; readonly answer: Answer }
);

/** Tells the host's listeners and its `debug` function what happens. No method throws. */
export class Reporter {
  readonly listeners = new EventEmitter();
  readonly #debug: ((entry: DebugEntry) => void) | undefined;

  readonly tracer: Tracer | undefined;

  constructor(debug: ((entry: DebugEntry) => void) | undefined, tracer?: Tracer) {
    this.tracer = tracer;
    this.#debug = debug;
  }

  emit<Name extends keyof ClientEvents>(name: Name, event: ClientEvents[Name]): void {
    for (const listener of this.listeners.listeners(name)) callSafely(listener, event);
  }

  debug(entry: DebugEntry): void {
    if (this.#debug) callSafely(this.#debug, entry);
  }

  /** What a provider's methods are given. */
  contextFor(provider: string, signal: AbortSignal): ProviderContext {
    return { signal, emit: ({ type, ...event }) => this.emit(type, { provider, ...event }) };
  }

  /** What users may see of an error. One that is not ours could quote the chat or a key, so it goes to `debug` alone. */
  toSafeError(provider: string, error: unknown): ProviderError {
    if (error instanceof ProviderError) return error;
    this.debug({ type: "error", provider, error });
    return new ProviderError(
      "server_error",
      "The provider threw an unexpected error. Pass `debug` to the client to see it.",
    );
  }
}

/** Calls a host's function so that neither a throw nor a rejection of its can reach a decision. */
export function callSafely<T>(listener: (value: T) => unknown, value: T): void {
  (async () => listener(value))().catch(() => {});
}
