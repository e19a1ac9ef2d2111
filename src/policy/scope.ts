import type { Failure } from "../questions/reason";
import { ProviderError } from "./provider-error";

export const CANCELLED: Failure = { reason: "cancelled", message: "The call was cancelled." };

/** A longer timer would fire at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;

// One listener for each signal however many calls share it, since Node warns of a leak at eleven.
const followers = new WeakMap<AbortSignal, Set<Scope>>();

function stopFollowers(this: AbortSignal): void {
  const failure = this.reason instanceof ProviderError ? this.reason : CANCELLED;
  for (const scope of followers.get(this) ?? []) scope.stop(failure);
}

/** A stretch of work that ends when a parent signal aborts or its time runs out. `release()` it when done. */
export class Scope {
  readonly #controller = new AbortController();
  readonly #parents: AbortSignal[] = [];
  readonly #waiting = new Set<(failure: ProviderError) => void>();
  #timer: ReturnType<typeof setTimeout> | undefined;
  #onTimeout: Failure | undefined;
  #endsAt = Number.POSITIVE_INFINITY;

  constructor(...parents: (AbortSignal | undefined)[]) {
    for (const parent of parents) {
      if (parent?.aborted) this.stop(parent.reason instanceof ProviderError ? parent.reason : CANCELLED);
      else if (parent) this.#follow(parent);
    }
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  /** Why the scope was stopped, if it was. */
  get failure(): ProviderError | undefined {
    return this.signal.reason;
  }

  get remainingMs(): number {
    return this.#endsAt - performance.now();
  }

  limit(ms: number, onTimeout: Failure): this {
    clearTimeout(this.#timer);
    this.#onTimeout = onTimeout;
    this.#endsAt = performance.now() + ms;
    if (ms <= 0) this.stop(onTimeout);
    else this.#timer = setTimeout(() => this.stop(onTimeout), Math.min(ms, MAX_TIMER_MS));
    return this;
  }

  extend(ms: number): void {
    if (this.#onTimeout && ms > 0 && !this.failure) this.limit(this.remainingMs + ms, this.#onTimeout);
  }

  stop(failure: Failure): void {
    if (this.failure) return;
    const error =
      failure instanceof ProviderError ? failure : new ProviderError(failure.reason, failure.message);
    // Before the abort, so that the reason is ours and not whatever the aborted work throws.
    for (const reject of this.#waiting) reject(error);
    this.#controller.abort(error);
  }

  /** Runs `work`, but rejects as soon as the scope stops, even if the work ignores its signal. */
  async run<T>(work: () => T | PromiseLike<T>): Promise<T> {
    this.signal.throwIfAborted();
    let interrupt: (failure: ProviderError) => void = () => {};
    try {
      return await new Promise<T>((resolve, reject) => {
        interrupt = reject;
        this.#waiting.add(reject);
        Promise.resolve(work()).then(resolve, reject);
      });
    } finally {
      this.#waiting.delete(interrupt);
    }
  }

  async sleep(ms: number): Promise<void> {
    let timer: ReturnType<typeof setTimeout> | undefined;
    try {
      await this.run(
        () =>
          new Promise((resolve) => {
            timer = setTimeout(resolve, ms);
          }),
      );
    } finally {
      clearTimeout(timer);
    }
  }

  release(): void {
    clearTimeout(this.#timer);
    this.#onTimeout = undefined;
    for (const parent of this.#parents) {
      const scopes = followers.get(parent);
      scopes?.delete(this);
      if (!scopes?.size) parent.removeEventListener("abort", stopFollowers);
    }
  }

  #follow(parent: AbortSignal): void {
    const scopes = followers.get(parent) ?? new Set();
    if (!scopes.size) parent.addEventListener("abort", stopFollowers);
    followers.set(parent, scopes.add(this));
    this.#parents.push(parent);
  }
}
