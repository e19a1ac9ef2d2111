import { type ProviderContext, ProviderError } from "yeanay/provider";
import { EngineError } from "./messages";

interface Running {
  /** False once it has crashed or been disposed of. */
  readonly alive: boolean;
  dispose(): Promise<void>;
}

export async function asProviderError<T>(work: Promise<T>): Promise<T> {
  try {
    return await work;
  } catch (error) {
    throw error instanceof EngineError ? new ProviderError(error.reason, error.message) : error;
  }
}

/** Loads an engine when it is first wanted, and again after a crash. */
export class KeptRunning<Engine extends Running> {
  readonly #load: (context: ProviderContext) => Promise<Engine>;
  #engine: Engine | undefined;
  #loading: Promise<void> | undefined;
  #stopped: Promise<void> | undefined;
  #stopping = new AbortController();

  constructor(load: (context: ProviderContext) => Promise<Engine>) {
    this.#load = load;
  }

  get loaded(): Engine {
    if (!this.#engine)
      throw new ProviderError("not_installed", "The model is not loaded. Call start() first.");
    return this.#engine;
  }

  async start({ signal, emit }: ProviderContext): Promise<void> {
    await this.#stopped;
    if (this.#engine?.alive) return;
    signal.throwIfAborted();
    // A load outlives the question that began it, so that short deadlines cannot keep the model from ever loading.
    this.#loading ??= asProviderError(this.#load({ signal: this.#stopping.signal, emit }))
      .then((engine) => {
        this.#engine = engine;
      })
      .finally(() => {
        this.#loading = undefined;
      });
    await this.#loading;
  }

  /** Frees the model. A provider that another client still uses loads it again. */
  stop(): Promise<void> {
    this.#stopping.abort();
    this.#stopping = new AbortController();
    const dispose = (): Promise<void> | undefined => this.#engine?.dispose();
    this.#stopped = Promise.resolve(this.#loading).then(dispose, dispose);
    return this.#stopped;
  }
}
