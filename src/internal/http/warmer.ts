import { CANCELLED, Scope } from "../../policy/scope";
import type { ProviderContext, ProviderMethods } from "../../provider/contract";
import type { Connection } from "./connect";
import { findOllamaModel } from "./ollama";
import type { RemoteServer } from "./remote-server";
import { field } from "./reply";

const WARM_UP_LIMIT_MS = 120_000;
/** Well inside the five minutes after which Ollama unloads a model. */
const STAYS_WARM_MS = 60_000;
const PAUSE_AFTER_FAILURE_MS = 5_000;
const LOADING_POLL_MS = 250;
const SUSPECT_COLD_AFTER_MS = 400;

/** Gets a self-hosted server's model loaded, and knows whether it still is. */
export class Warmer {
  readonly #server: RemoteServer;
  readonly #model: string;
  readonly #sendSample: (signal: AbortSignal) => Promise<unknown>;
  /** It lists a model soon after it starts to load it, so it must be asked at once. */
  #isOllama = false;
  #warmUntil = 0;
  #pausedUntil = 0;
  #loading: Scope | undefined;

  constructor({ server, model = "" }: Connection, sendSample: (signal: AbortSignal) => Promise<unknown>) {
    this.#server = server;
    this.#model = model;
    this.#sendSample = sendSample;
  }

  /** To be spread into the provider's definition. */
  get methods(): Required<Pick<ProviderMethods, "ready" | "prepare" | "isStarting" | "dispose">> {
    return {
      ready: ({ signal }) => this.#warmUp(new Scope(signal)),
      prepare: (_, context) => this.#keepWarm(context),
      isStarting: () => this.#server.loading || this.#loading !== undefined,
      dispose: () => this.#loading?.stop(CANCELLED),
    };
  }

  /**
   * Runs a real request. Ollama gives up loading a model when the request for it ends, so one that loads for
   * longer than the time limit would never answer. There a warm-up is sent alongside, and outlasts a timeout.
   */
  async attend<T>(signal: AbortSignal, request: () => Promise<T>): Promise<T> {
    const timer =
      performance.now() < this.#warmUntil
        ? undefined
        : setTimeout(() => void this.#seeLoadingThrough(signal), this.#isOllama ? 0 : SUSPECT_COLD_AFTER_MS);
    try {
      const result = await request();
      this.#warmUntil = performance.now() + STAYS_WARM_MS;
      return result;
    } finally {
      clearTimeout(timer);
      if (signal.reason?.reason === "cancelled") this.#loading?.stop(CANCELLED);
    }
  }

  async #seeLoadingThrough(signal: AbortSignal): Promise<void> {
    const loaded = field((await this.#server.probe("/api/ps", signal))?.body, "models");
    if (!Array.isArray(loaded)) return;
    this.#isOllama = true;
    if (findOllamaModel(loaded, this.#model)) return;
    if (this.#loading || performance.now() < this.#pausedUntil) return;
    this.#loading = new Scope();
    await this.#warmUp(this.#loading).catch(() => {});
    this.#loading = undefined;
  }

  async #keepWarm({ signal }: ProviderContext): Promise<void> {
    if (this.#loading || performance.now() < Math.max(this.#warmUntil, this.#pausedUntil)) return;
    await this.#warmUp(new Scope(signal));
  }

  async #warmUp(scope: Scope): Promise<void> {
    scope.limit(WARM_UP_LIMIT_MS, {
      reason: "timeout",
      message: `${this.#server.who} was not ready within ${WARM_UP_LIMIT_MS / 1000} s. Check its log.`,
    });
    try {
      while (!(await this.#trySample(scope))) await scope.sleep(LOADING_POLL_MS);
      this.#warmUntil = performance.now() + STAYS_WARM_MS;
    } catch (error) {
      if (scope.failure?.reason !== "cancelled")
        this.#pausedUntil = performance.now() + PAUSE_AFTER_FAILURE_MS;
      throw error;
    } finally {
      scope.release();
    }
  }

  /** False while the server says that it is loading. */
  async #trySample(scope: Scope): Promise<boolean> {
    try {
      await scope.run(() => this.#sendSample(scope.signal));
      return true;
    } catch (error) {
      if (this.#server.loading) return false;
      throw error;
    }
  }
}
