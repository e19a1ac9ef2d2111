/** A shorter read is mostly overhead, and says little about speed. */
export const SHORT_READ_TOKENS = 32;

/** Shared computers stall, and a window that is given up half read helps nobody. */
const ALLOWANCE_FACTOR = 4;

/** How fast this model reads on this computer, as a moving average. */
export class ReadingPace {
  #msPerToken: number | undefined;

  record(tokens: number, ms: number): void {
    if (tokens < SHORT_READ_TOKENS) return;
    this.#msPerToken = ((this.#msPerToken ?? ms / tokens) + ms / tokens) / 2;
  }

  allowanceMs(tokens: number): number {
    return ALLOWANCE_FACTOR * tokens * (this.#msPerToken ?? 0);
  }

  /** How many tokens to read in one engine call, which cannot be interrupted, for it to last about `ms`. */
  stepTokens(ms: number, multipleOf: number): number {
    const steps = Math.floor(ms / (this.#msPerToken ?? ms) / multipleOf);
    return Math.max(1, steps) * multipleOf;
  }
}
