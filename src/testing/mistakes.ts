import * as z from "zod/mini";
import { functionSchema } from "../questions/parse";

export interface StrictOption {
  /**
   * Whether a question without an answer fails the test. `true` raises an unhandled rejection, since the client
   * would turn a throw into a fallback; a function is given each error in its place.
   */
  strict?: boolean | ((error: Error) => void);
}

export const strictSchema = z.optional(
  z.union([z.boolean(), functionSchema<(error: Error) => void>()], "expected a boolean or a function"),
);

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
    // Never awaited, and no timer, which the test may have faked.
    void (async () => {
      if (typeof this.#strict !== "function") throw error;
      this.#strict(error);
    })();
  }

  verify(): void {
    const messages = new Set(this.#errors.map(({ message }) => message));
    if (messages.size > 0) throw new AggregateError(this.#errors, [...messages].join("\n"));
  }
}
