import type { Failure, Reason } from "../questions/reason";

const FAILURES_TO_OPEN = 3;
const FIRST_PAUSE_MS = 5_000;
const LONGEST_PAUSE_MS = 60_000;
/** A server that has been starting for this long, without one answer, has hung. */
const LONGEST_COLD_START_MS = 120_000;

/** These count towards opening the circuit. Any other reply, a throttle too, shows that the server is there. */
const TRANSPORT_REASONS: ReadonlySet<Reason> = new Set(["timeout", "unreachable", "server_error"]);

/** How one request ended. */
export interface RequestEnd {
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
  /** Call it as a request is sent, and what it returns when that ends. */
  sending(): (end: RequestEnd) => void;
  failedBeforeSend(failure: Failure): void;
  end(): void;
}

export interface Caller {
  /** From `chatMarks()`. */
  readonly chat: readonly string[];
  readonly turn: object;
  /** Whether `ready()` or `prepare()` was under way when the call began. A starting server is slow but not dead. */
  readonly wasWarmingUp: boolean;
  isStarting(): boolean;
}

/**
 * Keeps a dead server from costing a time limit on every turn. It holds no timer: calls themselves probe. Until three
 * different chats have failed, the cause may be their own text, so it refuses only them.
 */
export class CircuitBreaker {
  readonly #onChange: (open: boolean) => void;
  #failures = 0;
  /** The newest marks of each chat that has failed since the last reply. */
  #failedChats: (readonly string[])[] = [];
  #failedTurns = new WeakSet<object>();
  #lastFailure: Failure | undefined;
  /** Rises with each failure that counts. Requests that were already under way saw the same crash or stall. */
  #incident = 0;
  #coldSince: number | undefined;
  #probeAt = 0;
  #probing = false;

  constructor(onChange: (open: boolean) => void) {
    this.#onChange = onChange;
  }

  /** Why a call made now would be refused, if it would. */
  refusal(chat: readonly string[] = []): Failure | undefined {
    const wait = this.#probeAt - performance.now();
    if (!this.#isOpenFor(chat) || (wait <= 0 && !this.#probing)) return undefined;
    const seconds = Math.max(1, Math.ceil(wait / 1000));
    return {
      reason: "circuit_open",
      message: `The provider keeps failing, so it is not asked for ${seconds} s. The last failure: ${this.#lastFailure?.message}`,
    };
  }

  get #open(): boolean {
    return this.#failures >= FAILURES_TO_OPEN;
  }

  #isOpenFor(chat: readonly string[]): boolean {
    return this.#open && (this.#failedChats.length >= FAILURES_TO_OPEN || this.#placeOf(chat) >= 0);
  }

  #placeOf(chat: readonly string[]): number {
    return this.#failedChats.findIndex((marks) => marks.some((mark) => chat.includes(mark)));
  }

  /** Lets a call through. While the circuit is open, that call is the probe. */
  watch(caller: Caller): WatchedCall {
    const isProbe = this.#isOpenFor(caller.chat);
    this.#probing ||= isProbe;
    const failures: Failure[] = [];
    let incident = this.#incident;
    let reached = false;
    const fail = (failure: Failure, sentIn: number): void => {
      // A call counts at its first failure, so that those queued behind it learn of it.
      if (failures.push(failure) === 1 && !reached && sentIn === this.#incident)
        this.#fail(failure, caller, isProbe);
    };
    return {
      refusal: () => {
        incident = this.#incident;
        if (reached) return undefined;
        // A dead server that is asked one statement at a time would cost the time limit for each.
        if (failures.length >= FAILURES_TO_OPEN) return failures.at(-1);
        return isProbe || failures.length > 0 ? undefined : this.refusal(caller.chat);
      },
      sending: () => {
        const sentIn = this.#incident;
        return ({ failure, hasAnswers, stoppedByHost, outlastedOneTimeLimit }) => {
          const isTransport = failure && TRANSPORT_REASONS.has(failure.reason);
          if (hasAnswers || !(isTransport || stoppedByHost)) {
            reached = true;
            this.reset();
            // A deadline shorter than the time limit says nothing about the server.
          } else if (isTransport && (!stoppedByHost || outlastedOneTimeLimit)) fail(failure, sentIn);
        };
      },
      failedBeforeSend: (failure) => TRANSPORT_REASONS.has(failure.reason) && fail(failure, incident),
      end: () => {
        if (isProbe) this.#probing = false;
      },
    };
  }

  reset(): void {
    const wasOpen = this.#open;
    this.#coldSince = undefined;
    if (this.#failures === 0) return;
    this.#failures = 0;
    this.#failedChats = [];
    this.#failedTurns = new WeakSet();
    if (wasOpen) this.#onChange(false);
  }

  #isCold({ reason }: Failure, { wasWarmingUp, isStarting }: Caller): boolean {
    if (!((wasWarmingUp && reason === "timeout") || isStarting())) return false;
    this.#coldSince ??= performance.now();
    return performance.now() - this.#coldSince < LONGEST_COLD_START_MS;
  }

  #fail(failure: Failure, caller: Caller, isProbe: boolean): void {
    if (this.#isCold(failure, caller) || (!isProbe && this.#failedTurns.has(caller.turn))) return;
    const place = this.#placeOf(caller.chat);
    // The second outlasts an edit or a swipe, unless it is a greeting, which many chats share.
    this.#failedChats[place < 0 ? Math.min(this.#failedChats.length, FAILURES_TO_OPEN) : place] =
      caller.chat.slice(0, caller.chat.length > 2 ? 2 : 1);
    this.#failedTurns.add(caller.turn);
    // A server that replies, if with an error, costs that chat no wait.
    if (place >= 0 && failure.reason === "server_error" && !isProbe) return;
    this.#incident++;
    this.#lastFailure = failure;
    const now = performance.now();
    if (this.#open && now < this.#probeAt) return;
    this.#failures++;
    if (!this.#open) return;
    this.#probeAt =
      now + Math.min(FIRST_PAUSE_MS * 2 ** (this.#failures - FAILURES_TO_OPEN), LONGEST_PAUSE_MS);
    if (this.#failures === FAILURES_TO_OPEN) this.#onChange(true);
  }
}
