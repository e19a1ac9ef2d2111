import { ProviderError } from "./provider-error";
import type { Scope } from "./scope";

const MAX_WAITING_REQUESTS = 10_000;

/** One call's requests. None may reject, and each must end soon after the call's scope stops. */
export interface Work {
  readonly requests: readonly (() => Promise<void>)[];
  /** Holds the call's deadline. */
  readonly scope: Scope;
  /** How many of them may be in flight at once. Default: as many as the provider takes. */
  readonly maxInFlight?: number;
}

interface WaitingCall extends Work {
  readonly started: Promise<void>[];
  inFlight: number;
  onAllStarted(): void;
}

/**
 * One provider's queue. It holds whole calls, each with its deadline, so that `run()` alone decides what is let
 * in, and `#next()` alone whose request goes when a slot is free: now, the oldest call's.
 */
export class Scheduler {
  /** Read anew each time, since a reply may tell the provider how many slots its server has. */
  readonly #concurrency: () => number;
  readonly #calls = new Set<WaitingCall>();
  #waiting = 0;
  #inFlight = 0;

  constructor(concurrency: () => number) {
    this.#concurrency = concurrency;
  }

  /** Ends when the requests have. Those that still wait when the scope stops are never started. A full queue throws. */
  async run(work: Work): Promise<void> {
    if (this.#waiting >= MAX_WAITING_REQUESTS)
      throw new ProviderError(
        "over_budget",
        `${MAX_WAITING_REQUESTS} requests are already waiting for this provider. Ask less, or raise its concurrency.`,
      );
    const call: WaitingCall = { ...work, started: [], inFlight: 0, onAllStarted: () => {} };
    this.#waiting += work.requests.length;
    const enqueue = (resolve: () => void): void => {
      call.onAllStarted = resolve;
      this.#calls.add(call);
      this.#fillSlots();
    };
    await work.scope.run(() => new Promise<void>(enqueue)).catch(() => {});
    this.#calls.delete(call);
    this.#waiting -= work.requests.length - call.started.length;
    await Promise.all(call.started);
  }

  #next(): WaitingCall | undefined {
    for (const call of this.#calls)
      if (!call.scope.failure && call.inFlight < (call.maxInFlight || Infinity)) return call;
    return undefined;
  }

  #fillSlots(): void {
    for (let call = this.#next(); call && this.#inFlight < this.#concurrency(); call = this.#next())
      this.#start(call);
  }

  #start(call: WaitingCall): void {
    const { requests, started } = call;
    this.#waiting--;
    this.#inFlight++;
    call.inFlight++;
    const request = Promise.resolve()
      .then(requests[started.length])
      .finally(() => {
        this.#inFlight--;
        // A call that is held to a share goes to the back, or a few long ones would keep every slot.
        if (call.inFlight-- === call.maxInFlight && this.#calls.delete(call)) this.#calls.add(call);
        this.#fillSlots();
      });
    if (started.push(request) < requests.length) return;
    this.#calls.delete(call);
    call.onAllStarted();
  }
}
