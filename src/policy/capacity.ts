import type { ProviderError } from "./provider-error";

const FIRST_PAUSE_MS = 100;
/** Pauses double, so a server that never relents holds calls up for 3 s, or for longer if it says when to return. */
const THROTTLES_TO_WAIT_OUT = { unstated: 5, stated: 8 };
const LONGEST_PAUSE_MS = 60_000;
/** Trying one more request at once may cost another pause, so that is put off for this many pauses. */
const PAUSES_BEFORE_GROWING = 10;

/** How many requests a server bears now: fewer while it queues or refuses them, and none while it throttles. */
export class Capacity {
  /** Why nothing is sent for `pausedMs`. */
  throttle: ProviderError | undefined;
  /** Rises with each cut. Requests that were sent before it saw the same incident, and cut nothing further. */
  incident = 0;
  /** Read anew each time, since a reply may tell the provider how many slots its server has. */
  readonly #concurrency: () => number;
  #borne = Number.POSITIVE_INFINITY;
  #lastCut = Number.POSITIVE_INFINITY;
  #pausedUntil = 0;
  #growsFrom = 0;
  #throttlesInARow = 0;
  /** A cut for slowness, until a request shows whether it helped. */
  #trial: { readonly borne: number; readonly ms: number } | undefined;

  constructor(concurrency: () => number) {
    this.#concurrency = concurrency;
  }

  get limit(): number {
    return Math.max(1, Math.floor(Math.min(this.#concurrency(), this.#borne)) || 1);
  }

  get pausedMs(): number {
    return Math.max(0, this.#pausedUntil - performance.now());
  }

  /** Whether throttles have followed one another for so long that no call should wait for the next try. */
  get isShutOut(): boolean {
    return this.#throttlesInARow > THROTTLES_TO_WAIT_OUT[this.throttle?.retryAfterMs ? "stated" : "unstated"];
  }

  answered(): void {
    this.#throttlesInARow = 0;
    if (performance.now() >= this.#growsFrom) this.#borne += 1 / this.#borne;
  }

  /** A request ran out of time while the server was working through too many of ours. */
  overran(incident: number, inFlight: number): void {
    if (incident === this.incident) this.#cut(inFlight);
  }

  /** A request took `ms` among `inFlight`. If it queued inside the server, two for each slot are enough. Says whether it cut. */
  queued(incident: number, inFlight: number, ms: number, fastestMs: number): boolean {
    const bearable = Math.max(2, (2 * inFlight * fastestMs) / ms);
    // A smaller cut would be lost in the noise, and so could not be judged.
    if (incident !== this.incident || bearable > inFlight / 2) return false;
    this.incident++;
    this.#trial = { borne: this.#borne, ms };
    this.#borne = bearable;
    return true;
  }

  /** Takes the last such cut back, and says so, if a request that was sent after it is no quicker. */
  isSlowOfItself(incident: number, ms: number): boolean {
    const trial = incident === this.incident ? this.#trial : undefined;
    if (!trial) return false;
    this.#trial = undefined;
    if (ms < 0.75 * trial.ms) return false;
    this.#borne = trial.borne;
    return true;
  }

  /** Requests that were given up still hold the server up, so the next answer cannot judge the cut. */
  endTrial(): void {
    this.#trial = undefined;
  }

  resume(): void {
    this.#pausedUntil = 0;
  }

  throttled(incident: number, inFlight: number, error: ProviderError): void {
    const isNew = incident === this.incident;
    const isFirst = this.#throttlesInARow === 0;
    const backOffMs = isFirst && error.retryAfterMs ? 0 : FIRST_PAUSE_MS * 2 ** this.#throttlesInARow;
    const pauseMs = Math.min(LONGEST_PAUSE_MS, Math.max(error.retryAfterMs ?? 0, isNew ? backOffMs : 0));
    this.throttle = error;
    this.#pausedUntil = Math.max(this.#pausedUntil, performance.now() + pauseMs);
    if (!isNew) return;
    this.#throttlesInARow++;
    this.#growsFrom = performance.now() + Math.min(LONGEST_PAUSE_MS, PAUSES_BEFORE_GROWING * pauseMs);
    // A lone request, or one throttle after another, shows a limit on the rate and not on requests at once.
    if (isFirst && inFlight > 1) this.#cut(inFlight);
    else this.incident++;
  }

  /** Halves the limit, or takes back its last step if that step is what proved too much. */
  #cut(inFlight: number): void {
    this.incident++;
    this.#borne =
      inFlight > this.#lastCut && inFlight === this.limit && inFlight < this.#concurrency()
        ? inFlight - 1
        : Math.ceil(inFlight / 2);
    this.#lastCut = this.#borne;
  }
}
