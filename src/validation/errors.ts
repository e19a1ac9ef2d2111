import { isObject } from "./is-object";

/** What kind of mistake a {@link YeanayError} reports. */
export type ErrorCode = "invalid_option" | "invalid_file" | "template_limit";

const BRAND = Symbol.for("yeanay.error");

/** A mistake that the caller must fix. Run-time trouble never throws: it gives an unanswered answer. */
export class YeanayError extends Error {
  override readonly name = "YeanayError";
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
    Object.defineProperty(this, BRAND, { value: true });
  }

  // Each CommonJS entry holds its own copy of this class.
  static override [Symbol.hasInstance](value: unknown): value is YeanayError {
    return isObject(value) && BRAND in value;
  }
}

export function optionError(option: string, problem: string): YeanayError {
  return new YeanayError("invalid_option", `Invalid option "${option}": ${problem}`);
}
