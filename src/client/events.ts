import type { Progress, Usage } from "../provider/contract";
import type { Answer } from "../questions/answer";
import type { Question } from "../questions/question";
import type { Failure } from "../questions/reason";
import type { State } from "../window/state";

/** The client's events by name. None holds a key, chat text or a statement, which may quote the chat. */
export interface ClientEvents {
  /** A question was answered by a provider, or left unanswered. */
  answer: { readonly answer: Answer };
  /** A request to a provider ended, retries included. */
  request: {
    readonly provider: string;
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

/** Where the client's parts report to. Neither method throws. */
export interface Reporter {
  emit<Name extends keyof ClientEvents>(name: Name, event: ClientEvents[Name]): void;
  debug(entry: DebugEntry): void;
}

/** Calls a host's function so that neither a throw nor a rejection of its can reach a decision. */
export function callSafely<T>(listener: (value: T) => unknown, value: T): void {
  (async () => listener(value))().catch(() => {});
}
