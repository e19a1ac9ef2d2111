import type { Reason } from "yeanay";
import type { Progress } from "yeanay/provider";

/** What a piece of an engine's work is told, and may tell. */
export interface Job {
  readonly signal: AbortSignal;
  /** Asks for time that should not be charged to the statement. */
  extendTimeLimit(ms: number): void;
  progress?(progress: Progress): void;
}

/** A job that runs off any statement's clock, as a load or a reading ahead does. */
export function untimedJob(signal: AbortSignal): Job {
  return { signal, extendTimeLimit: () => {} };
}

/** What a process or a worker can be asked, by name. Inputs and results must survive JSON. */
export type Methods<M> = { [Name in keyof M]: (input: never, job: Job) => Promise<unknown> };

export type ToEngine = { readonly id: number } & (
  | { readonly type: "call"; readonly method: string; readonly input: unknown }
  | { readonly type: "cancel" }
);

export type FromEngine = { readonly id: number } & (
  | { readonly type: "extendTimeLimit"; readonly ms: number }
  | { readonly type: "progress"; readonly progress: Progress }
  | { readonly type: "done"; readonly value: unknown }
  | { readonly type: "failed"; readonly reason: Reason; readonly message: string }
);

export const DAMAGED = "The model's file is truncated or damaged.";

/** An engine's own failure, which keeps the core out of its process. It becomes a `ProviderError`. */
export class EngineError extends Error {
  readonly reason: Reason;

  constructor(reason: Reason, message: string) {
    super(message);
    this.reason = reason;
  }

  static from(error: unknown): EngineError {
    // The runtimes' messages speak of tensors and memory, never of the text.
    return error instanceof EngineError
      ? error
      : new EngineError("server_error", `The engine failed: ${(error as Error)?.message}`);
  }
}
