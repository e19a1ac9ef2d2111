import type { Failure, Reason } from "../questions/reason";
import { isObject } from "../validation/is-object";

export interface ProviderErrorOptions {
  /** Whether the same request may succeed if sent again. Default: false. */
  retryable?: boolean;
  /** How long the server asked us to wait. */
  retryAfterMs?: number;
  /** For `too_large`: a smaller window budget with which to ask again. */
  tokenBudget?: number;
}

const BRAND = Symbol.for("yeanay.provider-error");

/** What a provider throws to leave questions unanswered. The message reaches users: keep keys and chat out of it. */
export class ProviderError extends Error implements Failure {
  override readonly name = "ProviderError";
  readonly reason: Reason;
  readonly retryable: boolean;
  readonly retryAfterMs: number | undefined;
  readonly tokenBudget: number | undefined;

  constructor(reason: Reason, message: string, options: ProviderErrorOptions = {}) {
    super(message);
    this.reason = reason;
    this.retryable = options.retryable ?? false;
    this.retryAfterMs = options.retryAfterMs;
    this.tokenBudget = options.tokenBudget;
    Object.defineProperty(this, BRAND, { value: true });
  }

  // Each CommonJS entry holds its own copy of this class.
  static override [Symbol.hasInstance](value: unknown): value is ProviderError {
    return isObject(value) && BRAND in value;
  }
}
