import { ProviderError } from "../policy/provider-error";
import { isOverload } from "../policy/scheduler";
import type { Reason } from "../questions/reason";
import { YeanayError } from "../validation/errors";

/** A request that is not answered. Its message never quotes the state. */
export class Refusal extends Error {
  readonly status: number;
  readonly code: string;

  constructor(status: number, code: string, message: string) {
    super(message);
    this.status = status;
    this.code = code;
  }
}

const STATUS: Partial<Record<Reason, number>> = {
  empty_window: 400,
  blocked: 400,
  timeout: 504,
  cancelled: 503,
  no_provider: 503,
  not_installed: 503,
  circuit_open: 503,
};

export function toRefusal(error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  if (error instanceof YeanayError)
    return new Refusal(400, "api_usage_error", error.message.replace("Invalid option", "Invalid field"));
  if (!(error instanceof ProviderError))
    return new Refusal(500, "server_error", "The request could not be handled.");
  const { reason, message } = error;
  if (isOverload(error)) return overloaded();
  if (reason === "too_large") return new Refusal(400, "max_tokens_exceeded", message);
  // The advice is for whoever runs the server, and would make a caller doubt its own key or address.
  const told = reason === "empty_window" ? message : `The server's model gave no answer (${reason}).`;
  return new Refusal(STATUS[reason] ?? 502, reason, told);
}

export function overloaded(): Refusal {
  return new Refusal(429, "rate_limit_error", "The server is busy. Try again shortly.");
}

/** In the shapes of both protocols at once. */
export function toResponse({ status, code, message }: Refusal): Response {
  const headers = {
    ...(status === 429 && { "retry-after": "1" }),
    ...(status === 401 && { "www-authenticate": "Bearer" }),
  };
  return Response.json(
    { error: { message, type: code, code }, detail: { error_type: code, message } },
    { status, headers },
  );
}
