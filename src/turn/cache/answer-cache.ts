import QuickLRU from "quick-lru";
import * as z from "zod/mini";
import { Scope } from "../../policy/scope";
import type { Failure } from "../../questions/reason";
import { parseOptions, wholeNumber } from "../../validation/parse";
import { detached } from "./detached";
import { type Lookup, storeKey } from "./keys";
import { type RealAnswer, readAnswer, writeAnswer } from "./stored-answer";

/** Somewhere to share answers between processes. A Keyv instance is one. */
export interface CacheStore {
  get(key: string): unknown;
  set(key: string, value: string, ttlMs?: number): unknown;
}

export interface CacheOptions {
  /** A shared store, such as a Keyv, read after memory. An error, a hang or junk is a miss. Default: none. */
  store?: CacheStore;
  /**
   * For how many windows (sets of recent messages) memory is sure to keep answers, up to 512 each. It holds
   * at most twice as many, and drops the least recently used. 0 keeps nothing in memory. Default: 1,000.
   */
  maxWindows?: number;
  /** Milliseconds that an answer is kept, in memory and in the store. Default: 86,400,000, a day. */
  ttlMs?: number;
  /** Milliseconds that a turn waits for the store. Past it, that is a miss and the store rests 5 s. Default: 250. */
  timeoutMs?: number;
}

const STORE_PAUSE_MS = 5_000;
const MAX_ANSWERS_PER_WINDOW = 512;
const STORE_SLOW: Failure = { reason: "timeout", message: "The cache's store did not respond." };

function isStore(value: unknown): value is CacheStore {
  const { get, set } = (value ?? {}) as Partial<CacheStore>;
  return typeof get === "function" && typeof set === "function";
}

const optionsSchema = z.strictObject({
  store: z.optional(z.custom<CacheStore>(isStore, "expected an object with get() and set(), such as a Keyv")),
  maxWindows: z.optional(wholeNumber(0, 10_000_000)),
  ttlMs: z.optional(wholeNumber(1, Number.MAX_SAFE_INTEGER)),
  timeoutMs: z.optional(wholeNumber(1, 60_000)),
});

/** A client's answers: in its own memory, and in a shared store if it has one. No method throws. */
export class AnswerCache {
  readonly #memory: QuickLRU<string, Map<string, RealAnswer>> | undefined;
  readonly #store: CacheStore | undefined;
  readonly #ttlMs: number;
  readonly timeoutMs: number;
  #pausedUntil = 0;

  constructor(given: CacheOptions | CacheStore | boolean = true) {
    const options = typeof given === "boolean" ? { maxWindows: given ? undefined : 0 } : given;
    const parsed = parseOptions(optionsSchema, isStore(options) ? { store: options } : options, "cache");
    const { store, maxWindows = 1_000, ttlMs = 86_400_000, timeoutMs = 250 } = parsed;
    this.#memory = maxWindows > 0 ? new QuickLRU({ maxSize: maxWindows, maxAge: ttlMs }) : undefined;
    this.#store = store;
    this.#ttlMs = ttlMs;
    this.timeoutMs = timeoutMs;
  }

  get usesStore(): boolean {
    return this.#store !== undefined && performance.now() >= this.#pausedUntil;
  }

  /** The answers in memory about one window, by `questionKey()`. */
  about(windowKey: string): ReadonlyMap<string, RealAnswer> | undefined {
    return this.#memory?.get(windowKey);
  }

  /** What the store has of `lookups` within its time limit, or within `waitMs` if that is shorter. */
  async load(
    lookups: readonly Lookup[],
    waitMs: number,
    signal?: AbortSignal,
  ): Promise<Map<string, RealAnswer>> {
    const found = new Map<string, RealAnswer>();
    const scope = new Scope(signal).limit(Math.min(waitMs, this.timeoutMs), STORE_SLOW);
    const loadOne = async (lookup: Lookup): Promise<void> => {
      const answer = readAnswer(lookup.question, await this.#store?.get(storeKey(lookup)));
      if (!answer || scope.failure) return;
      found.set(lookup.key, answer);
      this.#keep(lookup, answer);
    };
    try {
      await scope.run(() => Promise.all(lookups.map(loadOne)));
    } catch {
      // A caller who could not wait the whole time limit says nothing about the store.
      if (!signal?.aborted && (!scope.failure || waitMs >= this.timeoutMs)) this.#pause();
      scope.stop(STORE_SLOW);
    }
    scope.release();
    return found;
  }

  /** Nothing waits for the store to be written. */
  save(lookup: Lookup, answer: RealAnswer): void {
    const { tokens: _, ...free } = answer;
    this.#keep(lookup, { ...free, timeMs: 0 });
    if (!this.usesStore) return;
    const write = async (): Promise<unknown> =>
      this.#store?.set(storeKey(lookup), writeAnswer(lookup.question, answer), this.#ttlMs);
    write().catch(() => this.#pause());
  }

  #keep({ windowKey, key }: Lookup, answer: RealAnswer): void {
    const known = this.#memory?.get(windowKey);
    const kept = known ?? new Map<string, RealAnswer>();
    if (!known) this.#memory?.set(windowKey, kept);
    if (kept.size < MAX_ANSWERS_PER_WINDOW)
      kept.set(detached(key), "yes" in answer ? answer : JSON.parse(JSON.stringify(answer)));
  }

  #pause(): void {
    this.#pausedUntil = performance.now() + STORE_PAUSE_MS;
  }
}
