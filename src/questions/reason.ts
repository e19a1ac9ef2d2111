export const REASONS = [
  "no_provider",
  "timeout",
  "cancelled",
  "over_budget",
  "too_large",
  "empty_window",
  "deferred",
  "unauthorized",
  "no_credit",
  "rate_limited",
  "blocked",
  "unreachable",
  "wrong_endpoint",
  "unknown_model",
  "not_installed",
  "server_error",
  "invalid_response",
  "no_verdict",
  "circuit_open",
] as const;

/** Why a question has no answer. Later versions may add reasons, so give a `switch` a default. */
export type Reason = (typeof REASONS)[number];

/** A reason, with a message that says what to do. Neither ever holds a key or chat text. */
export interface Failure {
  readonly reason: Reason;
  readonly message: string;
}

export function isFailure(value: object): value is Failure {
  return "reason" in value && REASONS.includes(value.reason as Reason);
}
