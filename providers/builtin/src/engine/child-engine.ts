import { type ChildProcess, fork } from "node:child_process";
import { workerPath } from "../package-files";
import {
  type Engine,
  EngineError,
  type EngineInfo,
  type FromWorker,
  type Job,
  type LoadOptions,
  type NextToken,
  type NextTokenInput,
  type PreReadInput,
  type ToWorker,
  type WorkerCall,
} from "./engine";

/** A child that takes this long to count tokens or to give up a cancelled job has hung, and is replaced. */
const COUNT_HANG_MS = 10_000;
const CANCEL_HANG_MS = 60_000;

interface Pending {
  resolve(value: unknown): void;
  reject(error: unknown): void;
  readonly job: Job | undefined;
  watchdog?: NodeJS.Timeout;
}

/** An engine in a process of its own, since a failed assertion in llama.cpp aborts the whole process. */
export class ChildEngine implements Engine {
  info!: EngineInfo;
  readonly #child: ChildProcess;
  readonly #pending = new Map<number, Pending>();
  readonly #ended: Promise<void>;
  #death: EngineError | undefined;
  #lastId = 0;

  private constructor() {
    // The host's flags, such as --inspect or a loader, are not meant for the child.
    this.#child = fork(workerPath("engine"), { execArgv: [], stdio: ["ignore", "ignore", "ignore", "ipc"] });
    this.#child.on("message", (message: FromWorker) => this.#receive(message));
    this.#ended = new Promise((resolve) => {
      const end = (cause: unknown): void =>
        resolve(this.#die(`The model's process ended (${cause}). The next question starts it again.`));
      this.#child.on("exit", (code, signal) => end(signal ?? `exit code ${code}`));
      this.#child.on("error", (error) => end(error.message));
    });
  }

  static async start(options: LoadOptions, signal: AbortSignal): Promise<Engine> {
    signal.throwIfAborted();
    const engine = new ChildEngine();
    const stop = (): Promise<void> => engine.dispose();
    signal.addEventListener("abort", stop);
    try {
      engine.info = await engine.#call({ type: "load", input: options });
      return engine;
    } catch (error) {
      await stop();
      throw error;
    } finally {
      signal.removeEventListener("abort", stop);
    }
  }

  get alive(): boolean {
    return this.#death === undefined;
  }

  count(input: string): Promise<number> {
    const counting = this.#call<number>({ type: "count", input });
    this.#watch(this.#lastId, COUNT_HANG_MS);
    return counting;
  }

  next(input: NextTokenInput, job: Job): Promise<NextToken> {
    return this.#call({ type: "next", input }, job);
  }

  preRead(input: PreReadInput, job: Job): Promise<void> {
    return this.#call({ type: "preRead", input }, job);
  }

  async dispose(): Promise<void> {
    this.#die("The provider was disposed of.");
    this.#child.ref();
    await this.#ended;
  }

  #call<T>(call: WorkerCall, job?: Job): Promise<T> {
    const id = ++this.#lastId;
    const cancel = (): void => {
      this.#send({ id, type: "cancel" });
      this.#watch(id, CANCEL_HANG_MS);
    };
    return new Promise<T>((resolve, reject) => {
      if (this.#death) throw this.#death;
      job?.signal.throwIfAborted();
      job?.signal.addEventListener("abort", cancel);
      this.#pending.set(id, { resolve, reject, job });
      this.#holdHost();
      this.#send({ id, ...call });
    }).finally(() => job?.signal.removeEventListener("abort", cancel));
  }

  #send(message: ToWorker): void {
    // A closed channel is reported by the exit that follows.
    this.#child.send(message, () => {});
  }

  #receive(message: FromWorker): void {
    const pending = this.#pending.get(message.id);
    // A late reply must not let go of the host while dispose() waits for the exit.
    if (!pending) return;
    if (message.type === "allow") pending.job?.allow(message.ms);
    else {
      this.#forget(message.id);
      if (message.type === "done") pending.resolve(message.value);
      else pending.reject(new EngineError(message.reason, message.message));
    }
  }

  #watch(id: number, ms: number): void {
    const pending = this.#pending.get(id);
    if (!pending) return;
    // The reply may be waiting behind a host that blocked its own event loop, so let it in first.
    const check = (): unknown =>
      setImmediate(
        () =>
          this.#pending.has(id) && this.#die("The model's process hung. The next question starts it again."),
      );
    pending.watchdog = setTimeout(check, ms).unref();
  }

  #forget(id: number): void {
    clearTimeout(this.#pending.get(id)?.watchdog);
    this.#pending.delete(id);
    this.#holdHost();
  }

  /** The child keeps the host's process alive only while it owes an answer. */
  #holdHost(): void {
    const method = this.#pending.size > 0 ? "ref" : "unref";
    this.#child[method]();
    this.#child.channel?.[method]();
  }

  #die(message: string): void {
    this.#death ??= new EngineError("server_error", message);
    this.#child.kill("SIGKILL");
    for (const [id, { reject }] of this.#pending) {
      this.#forget(id);
      reject(this.#death);
    }
  }
}
