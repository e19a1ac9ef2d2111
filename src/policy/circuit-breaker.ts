import type { Failure, Reason } from "../questions/reason";

export const FAILURES_TO_OPEN = 3;
const FIRST_PAUSE_MS = 5_000;
const LONGEST_PAUSE_MS = 60_000;
/** A server that has been starting for this long, without one answer, has hung. */
const LONGEST_COLD_START_MS = 120_000;

const TRANSPORT_REASONS: ReadonlySet<Reason> = new Set([
  "timeout",
  "unreachable",
  "server_error",
  "rate_limited",
]);

export function isTransportFailure({ reason }: Failure): boolean {
  return TRANSPORT_REASONS.has(reason);
}

/** One call's way past the breaker. */
export interface Pass {
  /** Why the call should not begin to send, if the breaker opened while it waited. */
  refusal(): Failure | undefined;
  /** Reports a transport failure. A call counts once, at its first, so that those queued behind it learn of it. */
  failed(failure: Failure, sentAt: number): void;
  reached(): void;
  end(): void;
}

/** Keeps a dead server from costing a time limit on every turn. It holds no timer: calls themselves probe. */
export class CircuitBreaker {
  readonly #onChange: (open: boolean) => void;
  #failures = 0;
  #lastFailure: Failure | undefined;
  #lastFailedAt = Number.NEGATIVE_INFINITY;
  #coldSince: number | undefined;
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

  /** Lets a call through. `isCold` tells a failure that comes of a server's starting, which is slow but not dead. */
  begin(isCold: (failure: Failure) => boolean): Pass {
    const isProbe = this.#open;
    this.#probing ||= isProbe;
    let reported = false;
    return {
      refusal: () => (isProbe || reported ? undefined : this.refusal),
      failed: (failure, sentAt) => {
        if (reported) return;
        reported = true;
        // Requests that time out side by side saw one slow moment, such as a cold start, and count as one.
        if (failure.reason === "timeout" && sentAt < this.#lastFailedAt) return;
        if (!(isCold(failure) && this.#mayBeCold())) this.#fail(failure);
      },
      reached: () => {
        reported = true;
        this.reset();
      },
      end: () => {
        if (isProbe) this.#probing = false;
      },
    };
  }

  reset(): void {
    const wasOpen = this.#open;
    this.#failures = 0;
    this.#coldSince = undefined;
    if (wasOpen) this.#onChange(false);
  }

  #mayBeCold(): boolean {
    this.#coldSince ??= performance.now();
    return performance.now() - this.#coldSince < LONGEST_COLD_START_MS;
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
