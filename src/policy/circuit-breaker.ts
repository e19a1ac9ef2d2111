import type { Failure, Reason } from "../questions/reason";

export const FAILURES_TO_OPEN = 3;
const FIRST_PAUSE_MS = 5_000;
const LONGEST_PAUSE_MS = 60_000;

const TRANSPORT_REASONS: ReadonlySet<Reason> = new Set([
  "timeout",
  "unreachable",
  "server_error",
  "rate_limited",
]);

export function isTransportFailure({ reason }: Failure): boolean {
  return TRANSPORT_REASONS.has(reason);
}

/** Keeps a dead server from costing a time limit on every turn. It holds no timer: calls themselves probe. */
export class CircuitBreaker {
  readonly #onChange: (open: boolean) => void;
  #failures = 0;
  #lastFailure: Failure | undefined;
  #lastFailedAt = Number.NEGATIVE_INFINITY;
  #probeAt = 0;
  #probing = false;

  constructor(onChange: (open: boolean) => void) {
    this.#onChange = onChange;
  }

  /** Why a call made now would be refused, if it would. */
  get refusal(): Failure | undefined {
    const wait = this.#probeAt - performance.now();
    if (!this.#open || (wait <= 0 && !this.#probing)) return undefined;
    const seconds = Math.max(1, Math.ceil(wait / 1000));
    return {
      reason: "circuit_open",
      message: `The provider keeps failing, so it is not asked for ${seconds} s. The last failure: ${this.#lastFailure?.message}`,
    };
  }

  get #open(): boolean {
    return this.#failures >= FAILURES_TO_OPEN;
  }

  /** Lets a call through. It ends with a transport failure, "reached", or nothing if it showed neither. */
  begin(): (outcome: Failure | "reached" | undefined) => void {
    const startedAt = performance.now();
    const isProbe = this.#open;
    this.#probing ||= isProbe;
    return (outcome) => {
      if (isProbe) this.#probing = false;
      if (outcome === "reached") this.reset();
      // Calls that time out side by side saw one slow moment, such as a cold start, and count as one.
      else if (outcome && (outcome.reason !== "timeout" || startedAt >= this.#lastFailedAt))
        this.#fail(outcome);
    };
  }

  reset(): void {
    const wasOpen = this.#open;
    this.#failures = 0;
    if (wasOpen) this.#onChange(false);
  }

  #fail(failure: Failure): void {
    const now = performance.now();
    if (this.#open && now < this.#probeAt) return;
    this.#failures++;
    this.#lastFailure = failure;
    this.#lastFailedAt = now;
    if (!this.#open) return;
    this.#probeAt =
      now + Math.min(FIRST_PAUSE_MS * 2 ** (this.#failures - FAILURES_TO_OPEN), LONGEST_PAUSE_MS);
    if (this.#failures === FAILURES_TO_OPEN) this.#onChange(true);
  }
}
