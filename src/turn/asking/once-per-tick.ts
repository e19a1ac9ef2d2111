import { endOfTick } from "./end-of-tick";

/** Runs `flush` once for all the calls of one tick. */
export class OncePerTick {
  readonly #flush: (send: boolean) => void;
  #gathering: Promise<void> | undefined;
  #send = false;

  constructor(flush: (send: boolean) => void) {
    this.#flush = flush;
  }

  /** Resolves after the flush, which is told whether any caller wants its batch sent. */
  join(send: boolean): Promise<void> {
    this.#send ||= send;
    this.#gathering ??= this.#gather();
    return this.#gathering;
  }

  async #gather(): Promise<void> {
    await endOfTick();
    const send = this.#send;
    this.#gathering = undefined;
    this.#send = false;
    this.#flush(send);
  }
}
