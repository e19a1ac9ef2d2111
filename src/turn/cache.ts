import QuickLRU from "quick-lru";
import * as z from "zod/mini";
import { Scope } from "../policy/scope";
import { parseOptions, wholeNumber } from "../questions/parse";
import type { Question } from "../questions/question";
import type { Failure } from "../questions/reason";
import { digest } from "./digest";
import { type RealAnswer, readAnswer, writeAnswer } from "./stored-answer";

/** Somewhere to share answers between processes. A Keyv instance is one. */
export interface CacheStore {
  get(key: string): unknown;
  set(key: string, value: string, ttlMs?: number): unknown;
}

export interface CacheOptions {
  /** Read after the client's own memory. One that fails, hangs or returns junk is a miss. */
  store?: CacheStore;
  /** How many answers the client's memory is sure to keep; it holds at most twice as many. Default: 5,000. */
  maxEntries?: number;
  /** How long an answer is kept. Default: 86,400,000, a day. */
  ttlMs?: number;
  /** How long a batch waits for the store. After a failure it is left alone for 5 s. Default: 250. */
  timeoutMs?: number;
}

/** A question about one state, for one model. */
export interface Lookup {
  readonly key: string;
  readonly question: Question;
}

const STORE_PREFIX = "yeanay:1:";
const STORE_PAUSE_MS = 5_000;
const LONGEST_PLAIN_KEY = 300;
const STORE_SLOW: Failure = { reason: "timeout", message: "The cache's store did not respond." };

function isStore(value: unknown): value is CacheStore {
  const { get, set } = (value ?? {}) as Partial<CacheStore>;
  return typeof get === "function" && typeof set === "function";
}

const optionsSchema = z.strictObject({
  store: z.optional(z.custom<CacheStore>(isStore, "expected an object with get() and set(), such as a Keyv")),
  maxEntries: z.optional(wholeNumber(0, 10_000_000)),
  ttlMs: z.optional(wholeNumber(1, Number.MAX_SAFE_INTEGER)),
  timeoutMs: z.optional(wholeNumber(1, 60_000)),
});

/** `subject` is the digest of the model and the state. Thresholds and fallbacks are applied later. */
export function cacheKey(subject: string, question: Question): string {
  const { kind, text } = question;
  const asked =
    kind === "yesNo" ? text : JSON.stringify([text, kind === "choice" ? question.options : question.levels]);
  return asked.length > LONGEST_PLAIN_KEY
    ? `${subject}${kind}#${digest(asked)}`
    : `${subject}${kind}:${asked}`;
}

/** A client's answers: in its own memory, and in a shared store if it has one. No method throws. */
export class AnswerCache {
  readonly #memory: QuickLRU<string, RealAnswer> | undefined;
  readonly #store: CacheStore | undefined;
  readonly #ttlMs: number;
  readonly #timeoutMs: number;
  #pausedUntil = 0;

  constructor(given: CacheOptions | CacheStore | boolean = true) {
    const options = typeof given === "boolean" ? { maxEntries: given ? undefined : 0 } : given;
    const parsed = parseOptions(optionsSchema, isStore(options) ? { store: options } : options, "cache");
    const { store, maxEntries = 5_000, ttlMs = 86_400_000, timeoutMs = 250 } = parsed;
    this.#memory = maxEntries > 0 ? new QuickLRU({ maxSize: maxEntries, maxAge: ttlMs }) : undefined;
    this.#store = store;
    this.#ttlMs = ttlMs;
    this.#timeoutMs = timeoutMs;
  }

  get usesStore(): boolean {
    return this.#store !== undefined && performance.now() >= this.#pausedUntil;
  }

  peek(key: string): RealAnswer | undefined {
    return this.#memory?.get(key);
  }

  /** What the store has of `lookups` within its time limit, or within `waitMs` if that is shorter. */
  async load(
    lookups: readonly Lookup[],
    waitMs: number,
    signal?: AbortSignal,
  ): Promise<Map<string, RealAnswer>> {
    const found = new Map<string, RealAnswer>();
    const scope = new Scope(signal).limit(Math.min(waitMs, this.#timeoutMs), STORE_SLOW);
    const loadOne = async ({ key, question }: Lookup): Promise<void> => {
      const answer = readAnswer(question, await this.#store?.get(STORE_PREFIX + digest(key)));
      if (!answer || scope.failure) return;
      found.set(key, answer);
      this.#memory?.set(key, answer);
    };
    try {
      await scope.run(() => Promise.all(lookups.map(loadOne)));
    } catch {
      // A caller who could not wait the whole time limit says nothing about the store.
      if (!signal?.aborted && (!scope.failure || waitMs >= this.#timeoutMs)) this.#pause();
      scope.stop(STORE_SLOW);
    }
    scope.release();
    return found;
  }

  /** Nothing waits for the store to be written. */
  save({ key, question }: Lookup, answer: RealAnswer): void {
    const { tokens: _, ...free } = answer;
    this.#memory?.set(key, { ...free, timeMs: 0 });
    if (!this.usesStore) return;
    const write = async (): Promise<unknown> =>
      this.#store?.set(STORE_PREFIX + digest(key), writeAnswer(question, answer), this.#ttlMs);
    write().catch(() => this.#pause());
  }

  #pause(): void {
    this.#pausedUntil = performance.now() + STORE_PAUSE_MS;
  }
}
