/** More than any chain of `await`s between a host's call and its question, and still only microseconds. */
const QUIET_MICROTASKS = 100;

/** Runs `flush` once for all the calls of one tick. It uses no timer, so a host's fake timers cannot stall it. */
export class OncePerTick {
  readonly #flush: (send: boolean) => void;
  #gathering: Promise<void> | undefined;
  #quiet = 0;
  #send = false;

  constructor(flush: (send: boolean) => void) {
    this.#flush = flush;
  }

  /** Resolves after the flush, which is told whether any caller wants its batch sent. */
  join(send: boolean): Promise<void> {
    this.#quiet = 0;
    this.#send ||= send;
    this.#gathering ??= this.#gather();
    return this.#gathering;
  }

  async #gather(): Promise<void> {
    while (this.#quiet++ < QUIET_MICROTASKS) await undefined;
    const send = this.#send;
    this.#gathering = undefined;
    this.#send = false;
    this.#flush(send);
  }
}
