import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { type ProviderContext, ProviderError } from "yeanay/provider";
import type { JevServer } from "./jev-server";
import { holdingHost } from "./tethered-process";

const MAX_BACK_OFF_MS = 60_000;
const FIRST_BACK_OFF_MS = 1_000;
/** A server that ran for this long was healthy, whatever came before it. */
const STABLE_MS = 60_000;
const WARM_UP_LIMIT_MS = 15_000;
const EXIT_NOTICE_MS = 1_000;

export interface Supervised {
  /** The card that the host wants now. */
  gpuIndex(): number | undefined;
  launch(gpuIndex: number | undefined, context: ProviderContext): Promise<JevServer>;
  warmUp(signal: AbortSignal): Promise<void>;
}

/** Keeps one server running for as long as it is asked for. */
export class Supervisor {
  readonly #supervised: Supervised;
  #server: JevServer | undefined;
  #starting: Promise<void> | undefined;
  #stopped: Promise<unknown> = Promise.resolve();
  #stopping = new AbortController();
  #gpuIndex: number | undefined;
  #crashes = 0;
  #backOff: { until: number; message: string } | undefined;

  constructor(supervised: Supervised) {
    this.#supervised = supervised;
  }

  /** The running server's address. */
  get url(): string {
    if (this.#server?.process.alive) return this.#server.url;
    throw new ProviderError(
      "server_error",
      "The model's server has ended. A later question starts it again.",
    );
  }

  /** Whether a server is up, on the card that is wanted and with its files in place. */
  get running(): boolean {
    const server = this.#server;
    return (
      !!server?.process.alive &&
      this.#gpuIndex === this.#supervised.gpuIndex() &&
      existsSync(server.receipt.path)
    );
  }

  /** Throws the last failure for as long as it rules out another start. */
  checkBackOff(): void {
    const { until = 0, message } = this.#backOff ?? {};
    const seconds = Math.ceil((until - performance.now()) / 1000);
    if (seconds > 0 && this.#gpuIndex === this.#supervised.gpuIndex())
      throw new ProviderError(
        "server_error",
        `${message} It is left alone for ${seconds} s, or until ready().`,
      );
  }

  forgetFailure(): void {
    this.#backOff = undefined;
  }

  async start(context: ProviderContext): Promise<void> {
    if (this.running && !this.#starting) return;
    // A start outlives the question that began it, so that short deadlines cannot keep the model from ever loading.
    this.#starting ??= this.#start({ ...context, signal: this.#stopping.signal }).finally(() => {
      this.#starting = undefined;
    });
    await holdingHost(this.#starting, context.signal);
  }

  async stop(): Promise<void> {
    this.#stopping.abort(new ProviderError("cancelled", "The provider was disposed of."));
    this.#stopping = new AbortController();
    await holdingHost(Promise.allSettled([this.#starting, this.#retire()]));
    // The start may have succeeded in the same instant.
    await this.#retire();
  }

  #retire(): Promise<unknown> {
    this.#stopped = this.#server?.process.stop() ?? this.#stopped;
    this.#server = undefined;
    return this.#stopped;
  }

  async #start(context: ProviderContext): Promise<void> {
    // A crash is counted once the process has been seen to its end.
    if (this.#server?.process.alive === false) await this.#server.process.ended;
    await this.#retire();
    this.checkBackOff();
    this.forgetFailure();
    this.#gpuIndex = this.#supervised.gpuIndex();
    const server = await this.#supervised.launch(this.#gpuIndex, context).catch((error) => {
      if (error instanceof ProviderError && error.reason === "server_error")
        this.#backOff = { until: performance.now() + MAX_BACK_OFF_MS, message: error.message };
      throw error;
    });
    const startedAt = performance.now();
    this.#server = server;
    server.process.ended.then((end) => {
      if (this.#server === server && existsSync(server.receipt.path)) this.#crashed(end, startedAt);
    });
    // A failed warm-up is harmless, but may be a crash whose exit is a moment behind its closed socket.
    await this.#supervised
      .warmUp(AbortSignal.timeout(WARM_UP_LIMIT_MS))
      .catch(() => Promise.race([server.process.ended, sleep(EXIT_NOTICE_MS, undefined, { ref: false })]));
  }

  /** One crash is mended by the next question. Each further one in a row doubles the wait. */
  #crashed(end: string, startedAt: number): void {
    const now = performance.now();
    this.#crashes = now - startedAt < STABLE_MS ? this.#crashes + 1 : 1;
    if (this.#crashes === 1) return;
    this.#backOff = {
      until: now + Math.min(MAX_BACK_OFF_MS, FIRST_BACK_OFF_MS * 2 ** (this.#crashes - 2)),
      message: `The model's server has crashed ${this.#crashes} times in a row (${end}).`,
    };
  }
}
