import * as z from "zod/mini";
import { functionSchema } from "../validation/parse";

export interface StrictOption {
  /**
   * Whether a question without an answer fails the test. `true` raises an uncaught error, since the client
   * would turn a throw into a fallback; a function is given each error in its place.
   * Default: false for `scriptedProvider`, true for `replayProvider`.
   */
  strict?: boolean | ((error: Error) => void);
}

export const strictSchema = z.optional(
  z.union([z.boolean(), functionSchema<(error: Error) => void>()], "expected a boolean or a function"),
);

// Taken now, before a test fakes it.
const { queueMicrotask } = globalThis;

/** Carries what a test's provider did not expect past the client, which never lets a provider's error through. */
export class Mistakes {
  readonly #strict: StrictOption["strict"];
  readonly #errors: Error[] = [];

  constructor(strict: StrictOption["strict"]) {
    this.#strict = strict;
  }

  unexpected(message: string): void {
    const error = new Error(message);
    if (this.#strict) this.broken(error);
    else this.#errors.push(error);
  }

  /** A fault in the test itself, which is raised whether strict or not. */
  broken(error: Error): void {
    this.#errors.push(error);
    let raised = false;
    const raise = (): void => {
      if (raised) return;
      raised = true;
      if (typeof this.#strict !== "function") throw error;
      this.#strict(error);
    };
    // Mocha ignores an unhandled rejection, so that is only for where timers were faked from the start.
    queueMicrotask(raise);
    void Promise.resolve().then(raise);
  }

  verify(): void {
    const messages = new Set(this.#errors.map(({ message }) => message));
    if (messages.size > 0) throw new AggregateError(this.#errors, [...messages].join("\n"));
  }
}
