import type { Failure } from "../questions/reason";
import { Capacity } from "./capacity";
import { FairShares } from "./fair-shares";
import { Feedback, type Sender, type Sent } from "./feedback";
import { Pace } from "./pace";
import type { ProviderError } from "./provider-error";
import { isThrottle } from "./retry";
import type { Scope } from "./scope";

const MAX_WAITING_REQUESTS = 10_000;
const OVERLOAD_LASTS_MS = 60_000;

export const QUEUE_FULL: Failure = {
  reason: "over_budget",
  message: `${MAX_WAITING_REQUESTS} requests are already waiting for this provider. Use decideEach() for bulk work, or raise its concurrency.`,
};
/** Whether work was turned away for the moment, by our queue or by the service. */
export function isOverload({ reason, message }: Partial<Failure>): boolean {
  return reason === "rate_limited" || message === QUEUE_FULL.message || message === TOO_BUSY.message;
}

export const TOO_BUSY: Failure = {
  reason: "timeout",
  message:
    "The provider is too busy to answer before the deadline. Ask less, or raise deadlineMs or its concurrency.",
};

export interface QueuedRequest {
  readonly statements: number;
  /** What its time grows with: its statements, and the window if it is the first to read that. */
  readonly size: number;
  /** How long it may take once it is sent. */
  readonly limitMs: number;
  /** Gives its failure, or "unsent". It never rejects, and ends soon after the call's scope stops. */
  send(): Promise<ProviderError | "unsent" | undefined>;
}

/** One call's requests. */
export interface Work {
  readonly requests: readonly QueuedRequest[];
  /** Holds the call's deadline. */
  readonly scope: Scope;
  /** From `chatMarks()`. */
  readonly chat: readonly string[];
  /** Later calls of a turn keep the place of its first, so that its window is still at hand in the model. */
  readonly turn?: object;
  /** How many of them may be in flight at once. Default: as many as the provider takes. */
  readonly maxInFlight?: number;
  /** Whether another provider takes over, so that a throttle is not worth waiting out. */
  readonly hasFallback?: boolean;
}

interface WaitingCall extends Work, Pick<Sender, "throttledAt"> {
  rank: number;
  /** The next one last. */
  readonly waiting: QueuedRequest[];
  /** Given a slot, and counted as in flight, but not yet sent. */
  readonly granted: QueuedRequest[];
  inFlight: number;
  sentStatements: number;
  /** A call that never stood behind another is given its chance, whatever the estimates say. */
  hasQueued: boolean;
  refusal?: Failure;
  /** Tells the call that it has been given a slot, or has ended. */
  wake(): void;
}

/** One provider's queue. It shares the provider among chats, and refuses at once what it could not finish in time. */
export class Scheduler {
  readonly #capacity: Capacity;
  readonly #pace = new Pace();
  readonly #feedback: Feedback;
  readonly #shares = new FairShares();
  readonly #rankOfTurn = new WeakMap<object, number>();
  /** By rank. Those with nothing left to send are swept out later. */
  #calls: WaitingCall[] = [];
  #waiting = 0;
  #inFlight = 0;
  #changesSinceSweep = 0;
  #overloadedUntil = 0;
  #pauseTimer: ReturnType<typeof setTimeout> | undefined;

  constructor(concurrency: () => number) {
    this.#capacity = new Capacity(concurrency);
    this.#feedback = new Feedback(this.#capacity, this.#pace, () => this.#inFlight);
  }

  /** Ends when the requests that were sent have. Gives the reason why any others were not. */
  async run(work: Work): Promise<Failure | undefined> {
    const { requests, scope, chat, turn = work } = work;
    const statements = requests.reduce((sum, request) => sum + request.statements, 0);
    const claim = this.#shares.claim(chat, statements, performance.now() < this.#overloadedUntil);
    const rank = this.#rankOfTurn.get(turn) ?? claim.rank;
    this.#rankOfTurn.set(turn, rank);
    const counts = { granted: [], throttledAt: [], inFlight: 0, sentStatements: 0, hasQueued: false };
    const call: WaitingCall = { ...work, ...counts, rank, waiting: requests.toReversed(), wake: () => {} };
    const ended = this.#sendGranted(call);
    await scope
      .run(() => {
        this.#admit(call);
        return ended;
      })
      .catch(() => this.#refuse(call, scope.failure as Failure));
    await ended;
    claim.close(call.sentStatements);
    if (this.#waiting === 0) this.#goIdle();
    return call.refusal;
  }

  #admit(call: WaitingCall): void {
    this.#waiting += call.waiting.length;
    this.#insert(call);
    this.#fillSlots();
    call.hasQueued = call.sentStatements === 0;
    // The overflow is taken from the end, so a chat that fills the queue loses its own requests.
    for (
      let last = this.#calls.at(-1);
      last && this.#waiting > MAX_WAITING_REQUESTS;
      last = this.#calls.at(-1)
    ) {
      this.#refuse(last, QUEUE_FULL, this.#waiting - MAX_WAITING_REQUESTS);
      if (last.waiting.length === 0) this.#calls.pop();
    }
    if (call.waiting.length > 0) this.#sweepSoon();
  }

  #insert(call: WaitingCall): void {
    this.#calls.splice(this.#calls.findLastIndex(({ rank }) => rank <= call.rank) + 1, 0, call);
  }

  /** Takes a call's last `count` requests out of the queue. */
  #refuse(call: WaitingCall, failure: Failure, count = call.waiting.length): void {
    const { length } = call.waiting.splice(0, count);
    this.#waiting -= length;
    if (length > 0) call.refusal ??= failure;
    if (failure === TOO_BUSY || failure === QUEUE_FULL)
      this.#overloadedUntil = performance.now() + OVERLOAD_LASTS_MS;
    if (call.waiting.length + call.inFlight === 0) call.wake();
  }

  /** A sweep walks the whole queue, so a long queue gets one only now and then. */
  #sweepSoon(): void {
    if (++this.#changesSinceSweep > this.#calls.length / 32) this.#sweep();
  }

  /** Refuses each call whose next request, at the usual pace, would end after its deadline. */
  #sweep(): void {
    const { limit, pausedMs, throttle, isShutOut } = this.#capacity;
    let aheadMs = 0;
    this.#changesSinceSweep = 0;
    for (const call of this.#calls) {
      const next = call.waiting.at(-1);
      if (!next) continue;
      const { remainingMs } = call.scope;
      const nextMs = this.#pace.usualMs(next.size);
      if (throttle && pausedMs > 0 && (isShutOut || call.hasFallback || pausedMs >= remainingMs))
        this.#refuse(call, throttle);
      else if (call.hasQueued && pausedMs + aheadMs / limit + nextMs > remainingMs)
        this.#refuse(call, TOO_BUSY);
      else {
        const restMs =
          (call.waiting.length - 1) * this.#pace.usualMs((call.waiting[0] as QueuedRequest).size);
        aheadMs += Math.min(nextMs + restMs, remainingMs);
      }
    }
    this.#calls = this.#calls.filter(({ waiting }) => waiting.length > 0);
  }

  #fillSlots(): void {
    const { limit, pausedMs } = this.#capacity;
    if (pausedMs > 0) return void this.#resumeAfter(pausedMs);
    for (let at = 0; at < this.#calls.length && this.#inFlight < limit; ) {
      const call = this.#calls[at] as WaitingCall;
      const next = call.waiting.at(-1);
      if (!next) this.#calls.splice(at, 1);
      else if (call.scope.failure || call.inFlight >= (call.maxInFlight || limit)) at++;
      else if (this.#isTooLate(call, next)) this.#refuse(call, TOO_BUSY);
      else this.#grant(call, next);
    }
  }

  #isTooLate({ hasQueued, waiting, scope }: WaitingCall, { size }: QueuedRequest): boolean {
    return (hasQueued || this.#waiting > waiting.length) && this.#pace.safeMs(size) > scope.remainingMs;
  }

  #resumeAfter(ms: number): void {
    this.#pauseTimer ??= setTimeout(() => {
      this.#pauseTimer = undefined;
      this.#fillSlots();
    }, ms);
  }

  #goIdle(): void {
    clearTimeout(this.#pauseTimer);
    this.#pauseTimer = undefined;
    this.#calls = [];
  }

  #grant(call: WaitingCall, request: QueuedRequest): void {
    call.waiting.pop();
    call.granted.push(request);
    call.inFlight++;
    call.sentStatements += request.statements;
    this.#waiting--;
    this.#inFlight++;
    this.#shares.sent(request.statements);
    call.wake();
  }

  /**
   * Sends in the caller's own async context, and not in that of the call which freed the slot: a host's `apiKey`,
   * `fetch` or tracer may read its tenant from there.
   */
  async #sendGranted(call: WaitingCall): Promise<void> {
    do {
      await new Promise<void>((resolve) => {
        call.wake = resolve;
      });
      for (const request of call.granted.splice(0)) void this.#send(call, request);
    } while (call.waiting.length + call.inFlight > 0);
  }

  async #send(call: WaitingCall, request: QueuedRequest): Promise<void> {
    const sent = this.#feedback.sending(
      call,
      request.size,
      Math.min(request.limitMs, call.scope.remainingMs),
    );
    const failure = await request.send();
    if (failure === undefined) this.#feedback.answered(sent);
    else if (failure !== "unsent") this.#failed(failure, call, request, sent);
    call.inFlight--;
    this.#inFlight--;
    if (call.waiting.length + call.inFlight === 0) call.wake();
    this.#fillSlots();
    this.#sweepSoon();
  }

  #failed(failure: ProviderError, call: WaitingCall, request: QueuedRequest, sent: Sent): void {
    if (failure.reason === "timeout") this.#feedback.timedOut(sent);
    if (!isThrottle(failure)) return;
    if (this.#feedback.throttled(sent, failure) === "ownFault") this.#refuse(call, failure);
    else if (!call.scope.failure) this.#requeue(call, request);
  }

  #requeue(call: WaitingCall, request: QueuedRequest): void {
    call.sentStatements -= request.statements;
    call.waiting.push(request);
    this.#waiting++;
    this.#calls = this.#calls.filter((other) => other !== call);
    // Another chat tries next, in case the cause is this one's.
    if (call.throttledAt.length > 1) call.rank = Math.max(call.rank, this.#calls.at(-1)?.rank ?? 0);
    this.#insert(call);
    this.#sweep();
  }
}
