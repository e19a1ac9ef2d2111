import { CircuitBreaker, type WatchedCall } from "../policy/circuit-breaker";
import { DEFERRED, isDeferred } from "../policy/deferring";
import { Scheduler } from "../policy/scheduler";
import { Scope } from "../policy/scope";
import type { DecisionProvider, ProviderSettings } from "../provider/contract";
import { SAMPLE } from "../provider/sample";
import { type Answer, unanswered } from "../questions/answer";
import type { Question } from "../questions/question";
import type { Failure } from "../questions/reason";
import type { Fitted } from "../window/fit";
import type { ChatState } from "../window/state";
import { fitWindow, startProvider } from "./before-request";
import { type Availability, type Call, type Dispatcher, deadlinePassed, unavailable } from "./dispatcher";
import type { Reporter } from "./events";
import { PreReader } from "./pre-reader";
import { RetryingRequest } from "./request";
import { failedTest, selfTest, type TestReport } from "./self-test";
import { splitQuestions } from "./split-questions";

const CHECK_LIMIT_MS = 3_000;
const READY_CHECK_LIMIT_MS = 10_000;

interface RunningCall extends Call {
  readonly scope: Scope;
  readonly watched: WatchedCall;
}

/** Takes all of a client's calls to one provider, through the queue and the circuit breaker that they share. */
export class ProviderDispatcher implements Dispatcher {
  readonly id: string;
  readonly model: string | undefined;
  readonly fingerprint: string;
  readonly #provider: DecisionProvider;
  readonly #reporter: Reporter;
  readonly #clientClosed: AbortSignal;
  readonly #scheduler = new Scheduler(() => this.settings().concurrency);
  readonly #breaker: CircuitBreaker;
  readonly #preReader: PreReader;
  #disposing = new AbortController();
  #warmUps = 0;

  constructor(provider: DecisionProvider, reporter: Reporter, clientClosed: AbortSignal) {
    this.id = provider.id;
    this.model = provider.model;
    this.fingerprint = provider.fingerprint;
    this.#provider = provider;
    this.#reporter = reporter;
    this.#clientClosed = clientClosed;
    this.#breaker = new CircuitBreaker((open) => reporter.emit("circuit", { provider: provider.id, open }));
    this.#preReader = new PreReader(provider, reporter);
  }

  settings(): ProviderSettings {
    return this.#provider.settings();
  }

  async ask(call: Call): Promise<Answer[]> {
    if (call.questions.length === 0) return [];
    const scope = this.#newScope(call.signal);
    const { deadlineMs = this.settings().deadlineMs, startedAt = performance.now() } = call;
    if (deadlineMs !== undefined)
      scope.limit(startedAt + deadlineMs - performance.now(), deadlinePassed(deadlineMs));
    const refusal = scope.failure ?? this.#breaker.refusal ?? this.#deferral(call);
    if (refusal) {
      scope.release();
      return this.#refuse(call.questions, refusal);
    }
    const watched = this.#breaker.watch({
      wasWarmingUp: this.#warmUps > 0 || this.#preReader.busy,
      isStarting: () => Boolean(this.#provider.isStarting?.()),
    });
    const resumePreReading = this.#preReader.pause(call.state, call.questions);
    const running = { ...call, scope, watched };
    try {
      return await this.#schedule(running);
    } catch (error) {
      return this.#refuse(call.questions, this.#failureBeforeSend(running, error));
    } finally {
      watched.end();
      resumePreReading();
      scope.release();
    }
  }

  async #schedule(call: RunningCall): Promise<Answer[]> {
    const [provider, { scope }] = [this.#provider, call];
    await startProvider(provider, this.#reporter, scope);
    const window = await fitWindow(provider, call.state, scope);
    const batches = splitQuestions(provider, call.questions, window.state);
    const answers: Answer[][] = [];
    const requests = batches.map((questions, index) => async (): Promise<void> => {
      answers[index] = await this.#send(call, questions, window).catch((error) =>
        this.#refuse(questions, this.#failureBeforeSend(call, error)),
      );
    });
    await this.#scheduler.run({ requests, scope, maxInFlight: provider.concurrencyFor?.(window.tokens) });
    return batches.flatMap(
      (questions, index) => answers[index] ?? this.#refuse(questions, scope.failure as Failure),
    );
  }

  async #send(call: RunningCall, questions: readonly Question[], window: Fitted): Promise<Answer[]> {
    const { scope, watched, threshold } = call;
    // While the request waited, the model may have begun to think, failed or crashed.
    const refusal = this.#deferral(call) ?? watched.refusal();
    if (refusal) return this.#refuse(questions, refusal);
    await startProvider(this.#provider, this.#reporter, scope);
    const sentAt = performance.now();
    const request = new RetryingRequest(this.#provider, this.#reporter, {
      questions,
      window,
      threshold,
      callScope: scope,
    });
    const { answers, failure, timeMs, extraMs } = await request.send();
    watched.requestEnded({
      sentAt,
      failure,
      hasAnswers: answers.some(({ status }) => status === "answered"),
      stoppedByHost: failure !== undefined && failure === scope.failure,
      outlastedOneTimeLimit: timeMs >= this.settings().timeLimitMs + extraMs,
    });
    return this.#announce(questions, answers);
  }

  async ready(signal?: AbortSignal): Promise<Availability> {
    const provider = this.#provider;
    this.#warmUps++;
    const availability = await this.#attempt<Availability>(signal, unavailable, async (scope) => {
      if (provider.ready)
        await scope.run(() => provider.ready?.(this.#reporter.contextFor(this.id, scope.signal)));
      else if (provider.start) await startProvider(provider, this.#reporter, scope);
      else await this.#checkWithin(READY_CHECK_LIMIT_MS, scope);
      this.#breaker.reset();
      return { available: true };
    });
    this.#warmUps--;
    return availability;
  }

  async check(): Promise<Availability> {
    const { refusal } = this.#breaker;
    if (refusal) return unavailable(refusal);
    return this.#attempt<Availability>(undefined, unavailable, async (scope) => {
      await this.#checkWithin(CHECK_LIMIT_MS, scope);
      return { available: true };
    });
  }

  async test(signal?: AbortSignal): Promise<TestReport> {
    const resumePreReading = this.#preReader.pause(SAMPLE.state, []);
    const failed = (failure: Failure): TestReport => failedTest(this.id, failure);
    const report = await this.#attempt(signal, failed, async (scope) => {
      let testing: Promise<TestReport> | undefined;
      const request = async (): Promise<void> => {
        testing = selfTest(this.#provider, this.#reporter, scope);
        await testing.catch(() => {});
      };
      await this.#scheduler.run({ requests: [request], scope });
      return testing ?? failed(scope.failure as Failure);
    });
    resumePreReading();
    if (report.ok) this.#breaker.reset();
    return report;
  }

  async prepare(state: ChatState, questions: readonly Question[], signal?: AbortSignal): Promise<void> {
    const { prepare, start } = this.#provider;
    if (this.settings().billed || this.#breaker.refusal || !(prepare || start)) return;
    await this.#preReader.add(state, questions, this.#newScope(signal));
  }

  /** Cancels what is under way, which would load the model again. The provider may be used anew afterwards. */
  async dispose(): Promise<void> {
    this.#disposing.abort();
    this.#disposing = new AbortController();
    await this.#attempt<unknown>(
      undefined,
      () => {},
      async () => this.#provider.dispose?.(),
    );
  }

  #newScope(signal: AbortSignal | undefined): Scope {
    return new Scope(signal, this.#clientClosed, this.#disposing.signal);
  }

  #deferral({ phase }: Call): Failure | undefined {
    return isDeferred(phase, this.settings()) ? DEFERRED : undefined;
  }

  #failureBeforeSend({ scope, watched }: RunningCall, error: unknown): Failure {
    const failure = this.#reporter.toSafeError(this.id, error);
    if (!scope.failure) watched.failedBeforeSend(failure);
    return failure;
  }

  #refuse(questions: readonly Question[], failure: Failure): Answer[] {
    const answers = questions.map((question) => unanswered(question, failure, this.id));
    return this.#announce(questions, answers);
  }

  #announce(questions: readonly Question[], answers: Answer[]): Answer[] {
    for (const [index, answer] of answers.entries()) {
      this.#reporter.emit("answer", { answer });
      this.#reporter.debug({
        type: "answer",
        provider: this.id,
        question: questions[index] as Question,
        answer,
      });
    }
    return answers;
  }

  async #checkWithin(ms: number, scope: Scope): Promise<void> {
    scope.limit(ms, {
      reason: "timeout",
      message: `The provider did not respond within ${ms} ms. Check that it is running.`,
    });
    await scope.run(() => this.#provider.check?.(this.#reporter.contextFor(this.id, scope.signal)));
  }

  #attempt<T>(
    signal: AbortSignal | undefined,
    onFailure: (failure: Failure) => T,
    work: (scope: Scope) => Promise<T>,
  ): Promise<T> {
    const scope = this.#newScope(signal);
    return work(scope)
      .catch((error) => onFailure(this.#reporter.toSafeError(this.id, error)))
      .finally(() => scope.release());
  }
}
