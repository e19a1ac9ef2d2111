import pLimit from "p-limit";
import { CircuitBreaker } from "../policy/circuit-breaker";
import { Scope } from "../policy/scope";
import type { DecisionProvider, ProviderSettings } from "../provider/contract";
import { SAMPLE } from "../provider/sample";
import type { Answer } from "../questions/answer";
import type { Question } from "../questions/question";
import type { Failure } from "../questions/reason";
import type { ChatState } from "../window/state";
import type { Reporter } from "./events";
import { LaneCall } from "./lane-call";
import { PreReader } from "./pre-reader";
import { ProviderLink } from "./provider-link";
import { type Availability, type Call, deadlinePassed, type Route, unavailable } from "./route";
import { failedTest, selfTest, type TestReport } from "./self-test";

const CHECK_LIMIT_MS = 3_000;
const READY_CHECK_LIMIT_MS = 10_000;

/** The one path to a provider, with the queue and the circuit breaker that all its calls share. */
export class Lane implements Route {
  readonly id: string;
  readonly model: string | undefined;
  readonly fingerprint: string;
  readonly #link: ProviderLink;
  readonly #closed: AbortSignal;
  readonly #queue = pLimit(1);
  readonly #breaker: CircuitBreaker;
  readonly #preReader: PreReader;
  #disposing = new AbortController();
  #warmUps = 0;

  constructor(provider: DecisionProvider, reporter: Reporter, closed: AbortSignal) {
    this.id = provider.id;
    this.model = provider.model;
    this.fingerprint = provider.fingerprint;
    this.#link = new ProviderLink(provider, reporter);
    this.#closed = closed;
    this.#breaker = new CircuitBreaker((open) => reporter.emit("circuit", { provider: provider.id, open }));
    this.#preReader = new PreReader(this.#link);
  }

  settings(): ProviderSettings {
    return this.#link.provider.settings();
  }

  async ask(call: Call): Promise<Answer[]> {
    if (call.questions.length === 0) return [];
    const scope = this.#scope(call.signal);
    const { deadlineMs = this.settings().deadlineMs, startedAt = performance.now() } = call;
    if (deadlineMs !== undefined)
      scope.limit(startedAt + deadlineMs - performance.now(), deadlinePassed(deadlineMs));
    const laneCall = new LaneCall(this.#link, call, scope);
    const refusal = scope.failure ?? this.#breaker.refusal;
    if (refusal) {
      scope.release();
      return laneCall.refuse(refusal);
    }
    const wasWarmingUp = this.#warmUps > 0 || this.#preReader.busy;
    const pass = this.#breaker.begin(
      ({ reason }) => (wasWarmingUp && reason === "timeout") || Boolean(this.#link.provider.isStarting?.()),
    );
    const resume = this.#preReader.pause(call.state, call.questions);
    try {
      return await laneCall.run(this.#queue, pass);
    } finally {
      pass.end();
      resume();
      scope.release();
    }
  }

  async ready(signal?: AbortSignal): Promise<Availability> {
    const { provider } = this.#link;
    this.#warmUps++;
    const availability = await this.#attempt<Availability>(
      this.#scope(signal),
      unavailable,
      async (scope) => {
        if (provider.ready) await scope.run(() => provider.ready?.(this.#link.context(scope)));
        else if (provider.start) await this.#link.start(scope);
        else await this.#checkWithin(READY_CHECK_LIMIT_MS, scope);
        this.#breaker.reset();
        return { available: true };
      },
    );
    this.#warmUps--;
    return availability;
  }

  async check(): Promise<Availability> {
    const { refusal } = this.#breaker;
    if (refusal) return unavailable(refusal);
    return this.#attempt<Availability>(this.#scope(), unavailable, async (scope) => {
      await this.#checkWithin(CHECK_LIMIT_MS, scope);
      return { available: true };
    });
  }

  async test(signal?: AbortSignal): Promise<TestReport> {
    const resume = this.#preReader.pause(SAMPLE.state, []);
    const report = await this.#attempt(
      this.#scope(signal),
      (failure) => failedTest(this.id, failure),
      (scope) => scope.run(() => this.#queue(() => selfTest(this.#link, scope))),
    );
    resume();
    if (report.ok) this.#breaker.reset();
    return report;
  }

  async prepare(state: ChatState, questions: readonly Question[], signal?: AbortSignal): Promise<void> {
    const { provider } = this.#link;
    if (this.settings().billed || this.#breaker.refusal || !(provider.prepare || provider.start)) return;
    await this.#preReader.add(state, questions, this.#scope(signal));
  }

  /** Cancels what is under way, which would load the model again. The provider may be used anew afterwards. */
  async dispose(): Promise<void> {
    this.#disposing.abort();
    this.#disposing = new AbortController();
    try {
      await this.#link.provider.dispose?.();
    } catch (error) {
      this.#link.failure(error);
    }
  }

  #scope(signal?: AbortSignal): Scope {
    return new Scope(signal, this.#closed, this.#disposing.signal);
  }

  async #checkWithin(ms: number, scope: Scope): Promise<void> {
    scope.limit(ms, {
      reason: "timeout",
      message: `The provider did not respond within ${ms} ms. Check that it is running.`,
    });
    await scope.run(() => this.#link.provider.check?.(this.#link.context(scope)));
  }

  async #attempt<T>(
    scope: Scope,
    onFailure: (failure: Failure) => T,
    work: (scope: Scope) => Promise<T>,
  ): Promise<T> {
    try {
      return await work(scope);
    } catch (error) {
      return onFailure(this.#link.failure(error));
    } finally {
      scope.release();
    }
  }
}
