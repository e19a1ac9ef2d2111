import { type Progress, type ProviderContext, ProviderError } from "yeanay/provider";
import type { Transfer } from "./download";

/** After a failure, questions leave the network alone for this long. `ready()` always tries again. */
const PAUSE_AFTER_FAILURE_MS = 60_000;

interface Attempt {
  readonly controller: AbortController;
  readonly finished: Promise<void>;
}

/** One install at a time, shared by everyone who wants the model. It stops when the last of them has cancelled. */
export class BackgroundInstall {
  readonly #install: (transfer: Omit<Transfer, "fetch">) => Promise<void>;
  readonly #watchers = new Set<Pick<ProviderContext, "emit">>();
  #attempt: Attempt | undefined;
  #failure: { error: unknown; at: number } | undefined;

  constructor(install: (transfer: Omit<Transfer, "fetch">) => Promise<void>) {
    this.#install = install;
  }

  /** Installs, and waits until that is done. */
  async wait(context: ProviderContext): Promise<void> {
    // A cancelled attempt must have let go of its files before the next begins.
    while (this.#attempt?.controller.signal.aborted) await this.#attempt.finished.catch(() => {});
    context.signal.throwIfAborted();
    const attempt = this.#attempt ?? this.#begin();
    const leave = (): void => {
      this.#watchers.delete(context);
      if (this.#watchers.size === 0) attempt.controller.abort();
    };
    this.#watchers.add(context);
    context.signal.addEventListener("abort", leave);
    await attempt.finished.finally(() => context.signal.removeEventListener("abort", leave));
  }

  /** Sets the install going without waiting for it, and returns what to tell the question that found no model. */
  nudge({ emit }: ProviderContext): unknown {
    if (!this.#attempt) {
      if (this.#failure && performance.now() - this.#failure.at < PAUSE_AFTER_FAILURE_MS)
        return this.#failure.error;
      this.#watchers.add({ emit });
      this.#begin().finished.catch(() => {});
    }
    return new ProviderError(
      "not_installed",
      "The model is being downloaded. Await client.ready() to wait for it.",
    );
  }

  async stop(): Promise<void> {
    this.#attempt?.controller.abort();
    await this.#attempt?.finished.catch(() => {});
  }

  #begin(): Attempt {
    const controller = new AbortController();
    const onProgress = (progress: Progress): void => {
      // Watchers are nearly always one client's, which should hear each step once.
      [...this.#watchers].at(-1)?.emit({ type: "progress", ...progress });
    };
    this.#failure = undefined;
    const finished = this.#install({ signal: controller.signal, onProgress })
      .catch((error) => {
        if (!controller.signal.aborted) this.#failure = { error, at: performance.now() };
        throw error;
      })
      .finally(() => {
        this.#attempt = undefined;
        this.#watchers.clear();
      });
    this.#attempt = { controller, finished };
    return this.#attempt;
  }
}
