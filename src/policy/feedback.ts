import type { Capacity } from "./capacity";
import type { Pace } from "./pace";
import type { ProviderError } from "./provider-error";

const THROTTLES_AMONG_ANSWERS = 4;

/** The call that a request is part of. */
export interface Sender {
  /** From `chatMarks()`. */
  readonly chat: readonly string[];
  /** How many requests of others had been answered at each of its throttles, since its own last answer. */
  throttledAt: number[];
}

/** How things stood when a request was sent. */
export interface Sent {
  readonly sender: Sender;
  readonly size: number;
  readonly allowedMs: number;
  readonly incident: number;
  readonly inFlight: number;
  readonly at: number;
}

/** Teaches a provider's capacity and pace how each request ended, without letting one chat's trouble mislead them. */
export class Feedback {
  readonly #capacity: Capacity;
  readonly #pace: Pace;
  readonly #inFlight: () => number;
  #answers = 0;
  #lastOverrunBy: string | undefined;
  /** The chats that have been throttled since the last answer: none, one, or two of them. */
  #throttledChats: string[] = [];

  constructor(capacity: Capacity, pace: Pace, inFlight: () => number) {
    this.#capacity = capacity;
    this.#pace = pace;
    this.#inFlight = inFlight;
  }

  sending(sender: Sender, size: number, allowedMs: number): Sent {
    const { incident } = this.#capacity;
    return { sender, size, allowedMs, incident, inFlight: this.#inFlight(), at: performance.now() };
  }

  answered({ sender, size, allowedMs, incident, inFlight, at }: Sent): void {
    const [capacity, pace, ms] = [this.#capacity, this.#pace, performance.now() - at];
    this.#answers++;
    this.#throttledChats = [];
    sender.throttledAt = [];
    capacity.answered();
    // One that was sent before a cut says nothing of how long they take after it.
    if (incident === capacity.incident) pace.record(size, ms);
    if (capacity.isSlowOfItself(incident, ms)) pace.forgetFastest(size);
    // Cut early, since a server goes on with requests that have run out of time.
    const isAtRisk = ms > allowedMs / 2 && pace.isSlowedDown(size);
    if (isAtRisk && capacity.queued(incident, inFlight, ms, pace.fastestMs(size)))
      pace.expect(size, (ms * capacity.limit) / inFlight);
  }

  timedOut({ sender: { chat }, size, incident, at }: Sent): void {
    this.#capacity.endTrial();
    this.#pace.missed(size, performance.now() - at);
    if (this.#inFlight() < 2 || !this.#pace.isSlowedDown(size)) return;
    // Only a second chat shows that the cause is not one chat's text or deadline.
    const isSecondChat = this.#lastOverrunBy !== undefined && !chat.includes(this.#lastOverrunBy);
    if (isSecondChat) this.#capacity.overran(incident, this.#inFlight());
    this.#lastOverrunBy = chat[0];
  }

  /** Pauses the provider, unless it throttles this call's text alone: a pause would then only harm the others. */
  throttled({ sender, incident }: Sent, throttle: ProviderError): "paused" | "ownFault" {
    const { chat, throttledAt } = sender;
    if (incident === this.#capacity.incident) throttledAt.push(this.#answers);
    this.#capacity.throttled(incident, this.#inFlight(), throttle);
    if (this.#throttledChats.length < 2 && !this.#throttledChats.some((mark) => chat.includes(mark)))
      this.#throttledChats.push(chat[0] ?? "");
    const isOnlyOne = this.#capacity.isShutOut && this.#throttledChats.length === 1;
    if (throttle.retryAfterMs || !(isOnlyOne || new Set(throttledAt).size > THROTTLES_AMONG_ANSWERS))
      return "paused";
    this.#capacity.resume();
    return "ownFault";
  }
}
