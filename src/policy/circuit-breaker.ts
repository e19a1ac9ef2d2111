import type { Failure, Reason } from "../questions/reason";

const FAILURES_TO_OPEN = 3;
const FIRST_PAUSE_MS = 5_000;
const LONGEST_PAUSE_MS = 60_000;
/** A server that has been starting for this long, without one answer, has hung. */
const LONGEST_COLD_START_MS = 120_000;

/** These count towards opening the circuit. Any other reply shows that the server is there, and closes it. */
const TRANSPORT_REASONS: ReadonlySet<Reason> = new Set([
  "timeout",
  "unreachable",
  "server_error",
  "rate_limited",
]);

/** How one request ended. */
export interface RequestEnd {
  readonly sentAt: number;
  readonly failure: Failure | undefined;
  readonly hasAnswers: boolean;
  /** Whether the failure is the call's own deadline or cancellation. */
  readonly stoppedByHost: boolean;
  readonly outlastedOneTimeLimit: boolean;
}

/** The breaker's view of one call. */
export interface WatchedCall {
  /** Why the call's next request should not be sent, if it should not. */
  refusal(): Failure | undefined;
  requestEnded(end: RequestEnd): void;
  failedBeforeSend(failure: Failure): void;
  end(): void;
}

/** What tells a server that is starting, which is slow but not dead. */
export interface ColdSigns {
  /** Whether `ready()` or `prepare()` was under way when the call began. */
  readonly wasWarmingUp: boolean;
  isStarting(): boolean;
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

  /** Lets a call through. While the circuit is open, that call is the probe. */
  watch(signs: ColdSigns): WatchedCall {
    const isProbe = this.#open;
    this.#probing ||= isProbe;
    const failures: Failure[] = [];
    let reached = false;
    const fail = (failure: Failure, sentAt: number): void => {
      // A call counts once, at its first failure, so that those queued behind it learn of it.
      if (failures.push(failure) === 1 && !reached && !this.#isExcused(failure, sentAt, signs))
        this.#fail(failure);
    };
    return {
      refusal: () => {
        if (reached) return undefined;
        // A dead server that is asked one statement at a time would cost the time limit for each.
        if (failures.length >= FAILURES_TO_OPEN) return failures.at(-1);
        return isProbe || failures.length > 0 ? undefined : this.refusal;
      },
      requestEnded: ({ sentAt, failure, hasAnswers, stoppedByHost, outlastedOneTimeLimit }) => {
        const isTransport = failure && TRANSPORT_REASONS.has(failure.reason);
        if (hasAnswers || !(isTransport || stoppedByHost)) {
          reached = true;
          this.reset();
          // A deadline shorter than the time limit says nothing about the server.
        } else if (isTransport && (!stoppedByHost || outlastedOneTimeLimit)) fail(failure, sentAt);
      },
      failedBeforeSend: (failure) =>
        TRANSPORT_REASONS.has(failure.reason) && fail(failure, performance.now()),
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

  #isExcused({ reason }: Failure, sentAt: number, { wasWarmingUp, isStarting }: ColdSigns): boolean {
    // Requests that time out side by side saw one slow moment, such as a cold start, and count as one.
    if (reason === "timeout" && sentAt < this.#lastFailedAt) return true;
    if (!((wasWarmingUp && reason === "timeout") || isStarting())) return false;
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
