import type { ProviderError } from "./provider-error";

const MAX_RETRIES = 2;
const FIRST_BACKOFF_MS = 100;

/** How long to wait before sending a failed request again, or nothing if it should not be sent again. */
export function retryDelay(error: ProviderError, retries: number, remainingMs: number): number | undefined {
  if (retries >= MAX_RETRIES) return undefined;
  if (error.tokenBudget !== undefined) return 0;
  if (!error.retryable || isThrottle(error)) return undefined;
  const delay = error.retryAfterMs ?? FIRST_BACKOFF_MS * 2 ** retries * (1 - Math.random() / 4);
  return delay < remainingMs ? delay : undefined;
}

/** A throttle is the whole provider's concern, so the scheduler waits it out, and not each request. */
export function isThrottle({ reason, retryable }: ProviderError): boolean {
  return reason === "rate_limited" && retryable;
}
