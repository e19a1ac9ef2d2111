import type { Problem } from "../client/events";
import { YeanayError } from "../validation/errors";
import { tail } from "../window/fit";

const SHORTER_LENGTHS = [16_384, 256];

/** Hands the chat's text to templates. A long paste must not make one fail, so past a limit they get only its end. */
export class ChatText {
  readonly #report: (problem: Problem) => void;
  #maxLength = Number.POSITIVE_INFINITY;
  #longestRead = 0;

  constructor(report: (problem: Problem) => void) {
    this.#report = report;
  }

  read(text: string): string {
    const kept = tail(text, this.#maxLength);
    this.#longestRead = Math.max(this.#longestRead, kept.length);
    return kept;
  }

  /** Whether a template has read a paste, as against a message of a usual length. */
  get hasGivenPaste(): boolean {
    return this.#longestRead > (SHORTER_LENGTHS[0] as number);
  }

  /** Shortens the text for another try, or throws `error` again if the chat cannot have caused it. */
  shortenAfter(error: unknown): void {
    const length = SHORTER_LENGTHS.find((shorter) => shorter < this.#longestRead);
    if (!length || !(error instanceof YeanayError && error.code === "template_limit")) throw error;
    this.#maxLength = length;
    this.#longestRead = 0;
    this.#report({
      code: "chat_text_cut",
      message: `A long message took a template past its limits, so macros hold only its last ${length} characters.`,
    });
  }
}
