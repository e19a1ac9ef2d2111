import { EngineError, type FromEngine, type Job, type Methods, type ToEngine } from "./messages";

/** The way to a process or a worker. */
export interface Channel {
  send(message: ToEngine): void;
  /** Whether it keeps the host's process alive. */
  holdHost(holds: boolean): void;
  /** `onEnd` follows. */
  kill(): void;
}

export type OpenChannel = (listeners: {
  onMessage(message: FromEngine): void;
  onEnd(cause: string): void;
}) => Channel;

/** An engine that takes this long to count tokens or to give up a cancelled job has hung, and is replaced. */
const COUNT_HANG_MS = 10_000;
const CANCEL_HANG_MS = 60_000;

interface Pending {
  resolve(value: unknown): void;
  reject(error: unknown): void;
  readonly job: Job | undefined;
  watchdog?: ReturnType<typeof setTimeout>;
}

/** Calls an engine that runs elsewhere. If it ends or hangs, the calls in flight fail and `alive` turns false. */
export class Caller<M extends Methods<M>> {
  readonly #channel: Channel;
  readonly #pending = new Map<number, Pending>();
  readonly #ended: Promise<void>;
  #death: EngineError | undefined;
  #lastId = 0;

  constructor(open: OpenChannel) {
    let ended = (): void => {};
    this.#ended = new Promise((resolve) => {
      ended = resolve;
    });
    this.#channel = open({
      onMessage: (message) => this.#receive(message),
      onEnd: (cause) => {
        this.#die(`The model's process ended (${cause}). The next question starts it again.`);
        ended();
      },
    });
  }

  get alive(): boolean {
    return this.#death === undefined;
  }

  /** A call without a job cannot be cancelled, and must be as quick as counting tokens. */
  call<Name extends keyof M & string>(
    method: Name,
    input: Parameters<M[Name]>[0],
    job?: Job,
  ): ReturnType<M[Name]> {
    const id = ++this.#lastId;
    const cancel = (): void => {
      this.#channel.send({ id, type: "cancel" });
      this.#watch(id, CANCEL_HANG_MS);
    };
    return new Promise((resolve, reject) => {
      if (this.#death) throw this.#death;
      job?.signal.throwIfAborted();
      job?.signal.addEventListener("abort", cancel);
      this.#pending.set(id, { resolve, reject, job });
      this.#channel.holdHost(true);
      this.#channel.send({ id, type: "call", method, input });
      if (!job) this.#watch(id, COUNT_HANG_MS);
    }).finally(() => job?.signal.removeEventListener("abort", cancel)) as ReturnType<M[Name]>;
  }

  /** A first call, which cannot be interrupted: the engine is ended if it fails or the signal aborts. */
  async callOrEnd<Name extends keyof M & string>(
    method: Name,
    input: Parameters<M[Name]>[0],
    job: Job,
  ): Promise<Awaited<ReturnType<M[Name]>>> {
    const end = (): Promise<void> => this.dispose();
    job.signal.addEventListener("abort", end);
    try {
      return await this.call(method, input, job);
    } catch (error) {
      await end();
      throw error;
    } finally {
      job.signal.removeEventListener("abort", end);
    }
  }

  async dispose(): Promise<void> {
    this.#die("The provider was disposed of.");
    this.#channel.holdHost(true);
    await this.#ended;
  }

  #receive(message: FromEngine): void {
    const pending = this.#pending.get(message.id);
    // A late reply must not let go of the host while dispose() waits for the exit.
    if (!pending) return;
    if (message.type === "extendTimeLimit") pending.job?.extendTimeLimit(message.ms);
    else if (message.type === "progress") pending.job?.progress?.(message.progress);
    else {
      this.#forget(message.id);
      if (message.type === "done") pending.resolve(message.value);
      else pending.reject(new EngineError(message.reason, message.message));
    }
  }

  #watch(id: number, ms: number): void {
    const pending = this.#pending.get(id);
    if (!pending) return;
    const die = (): void => this.#die("The model's process hung. The next question starts it again.");
    // The reply may be waiting behind a host that blocked its own event loop, so let it in first.
    pending.watchdog = setTimeout(() => {
      pending.watchdog = setTimeout(die, 1);
    }, ms);
  }

  #forget(id: number): void {
    clearTimeout(this.#pending.get(id)?.watchdog);
    this.#pending.delete(id);
    this.#channel.holdHost(this.#pending.size > 0);
  }

  #die(message: string): void {
    if (this.#death) return;
    this.#death = new EngineError("server_error", message);
    this.#channel.kill();
    for (const [id, { reject }] of this.#pending) {
      this.#forget(id);
      reject(this.#death);
    }
  }
}
