import type { AnswerCache } from "./answer-cache";
import type { Lookup } from "./keys";
import type { RealAnswer } from "./stored-answer";

/** One phase's reading of the shared store. However many rounds it has, it waits for the store's time limit once. */
export class StoreReader {
  readonly #cache: AnswerCache;
  /** By window and question; misses too. */
  readonly #read = new Map<string, RealAnswer | undefined>();
  #waitedMs = 0;

  constructor(cache: AnswerCache) {
    this.#cache = cache;
  }

  found({ windowKey, key }: Lookup): RealAnswer | undefined {
    return this.#read.get(windowKey + key);
  }

  async load(lookups: readonly Lookup[], waitMs: number, signal: AbortSignal | undefined): Promise<void> {
    const fresh = lookups.filter(({ windowKey, key }) => !this.#read.has(windowKey + key));
    const [waitedMs, startedAt] = [this.#waitedMs, performance.now()];
    const leftMs = Math.min(waitMs, this.#cache.timeoutMs - waitedMs);
    if (fresh.length === 0 || leftMs <= 0) return;
    const stored = await this.#cache.load(fresh, leftMs, signal);
    for (const { windowKey, key } of fresh) this.#read.set(windowKey + key, stored.get(key));
    this.#waitedMs = Math.max(this.#waitedMs, waitedMs + performance.now() - startedAt);
  }
}
