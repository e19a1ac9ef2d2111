import { CircuitBreaker, type WatchedCall } from "../policy/circuit-breaker";
import { DEFERRED, isDeferred } from "../policy/deferring";
import { isThrottle } from "../policy/retry";
import { type QueuedRequest, Scheduler } from "../policy/scheduler";
import { Scope } from "../policy/scope";
import type { DecisionProvider, ProviderSettings } from "../provider/contract";
import { resolveSettings } from "../provider/define-provider";
import { SAMPLE } from "../provider/sample";
import { type Answer, unanswered } from "../questions/answer";
import { type Question, statementCount } from "../questions/question";
import type { Failure } from "../questions/reason";
import { chatMarks } from "../window/chat-marks";
import type { Fitted } from "../window/fit";
import { isEmpty } from "../window/state";
import { fitWindow, startProvider } from "./before-request";
import {
  type Availability,
  type Call,
  type Dispatcher,
  type DraftCall,
  deadlinePassed,
  EMPTY_WINDOW,
  unavailable,
} from "./dispatcher";
import type { Reporter } from "./events";
import { PreReader } from "./pre-reader";
import { RetryingRequest } from "./request";
import { failedTest, selfTest, type TestReport } from "./self-test";
import { splitQuestions } from "./split-questions";
import { traced } from "./tracing";

const CHECK_LIMIT_MS = 3_000;
const READY_CHECK_LIMIT_MS = 10_000;

/** Reading this many tokens of a window takes a local model about as long as judging one statement. */
const TOKENS_PER_STATEMENT = 32;

interface RunningCall extends Call {
  readonly scope: Scope;
  readonly watched: WatchedCall;
  readonly chat: readonly string[];
}

/** The questions of one request, and how far they have come. */
interface Batch {
  readonly questions: readonly Question[];
  request?: RetryingRequest;
  answers?: Answer[];
}

/** Takes all of a client's calls to one provider, through the queue and the circuit breaker that they share. */
export class ProviderDispatcher implements Dispatcher {
  readonly id: string;
  readonly model: string | undefined;
  readonly fingerprint: string;
  readonly routesByThreshold = false;
  readonly #provider: DecisionProvider;
  readonly #reporter: Reporter;
  readonly #clientClosed: AbortSignal;
  readonly #scheduler = new Scheduler(() => this.settings().concurrency);
  readonly #breaker: CircuitBreaker;
  readonly #preReader: PreReader;
  readonly #retiring = new AbortController();
  #lastSettings = resolveSettings({});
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

  get isRetired(): boolean {
    return this.#retiring.signal.aborted;
  }

  /** The last good ones while the provider's throw. A question meets that error itself, and goes unanswered. */
  settings(): ProviderSettings {
    this.#lastSettings = orElse(() => this.#provider.settings(), undefined) ?? this.#lastSettings;
    return this.#lastSettings;
  }

  async ask(call: Call): Promise<Answer[]> {
    if (call.questions.length === 0) return [];
    const { tracer } = this.#reporter;
    if (!tracer) return this.#ask(call);
    const who = { id: this.id, model: this.model, runtime: this.settings().runtime };
    return traced(tracer, who, call, (watched) => this.#ask(watched));
  }

  async #ask(call: Call): Promise<Answer[]> {
    const scope = this.#newScope(call.signal);
    const { deadlineMs = this.settings().deadlineMs, startedAt = performance.now(), turn = call } = call;
    scope.limit(startedAt + deadlineMs - performance.now(), deadlinePassed(deadlineMs));
    const chat = chatMarks(call.state, call.chatId);
    const refusal =
      scope.failure ??
      (isEmpty(call.state) ? EMPTY_WINDOW : (this.#breaker.refusal(chat) ?? this.#deferral(call)));
    if (refusal) {
      scope.release();
      return this.#refuse(call, call.questions, refusal);
    }
    const watched = this.#breaker.watch({
      chat,
      turn,
      wasWarmingUp: this.#warmUps > 0 || this.#preReader.busy,
      isStarting: () => orElse(() => Boolean(this.#provider.isStarting?.()), false),
    });
    const resumePreReading = this.#preReader.pause(call);
    const running = { ...call, scope, watched, chat };
    try {
      return await this.#schedule(running);
    } catch (error) {
      return this.#refuse(call, call.questions, this.#failureBeforeSend(running, error));
    } finally {
      watched.end();
      resumePreReading();
      scope.release();
    }
  }

  async #schedule(call: RunningCall): Promise<Answer[]> {
    const [provider, { scope, chat, turn, hasFallback }] = [this.#provider, call];
    await startProvider(provider, this.#reporter, scope);
    const window = await fitWindow(provider, call.state, scope);
    const batches = splitQuestions(provider, call.questions, window.state).map(
      (questions): Batch => ({ questions }),
    );
    const requests = batches.map((batch, index): QueuedRequest => {
      const statements = statementCount(batch.questions);
      const size = statements + (index === 0 ? window.tokens / TOKENS_PER_STATEMENT : 0);
      const limitMs = this.settings().timeLimitMs * statements;
      return { statements, size, limitMs, send: () => this.#send(call, batch, window) };
    });
    const maxInFlight = provider.concurrencyFor?.(window.tokens);
    const refusal = await this.#scheduler.run({ requests, scope, chat, turn, maxInFlight, hasFallback });
    return batches.flatMap((batch) => batch.answers ?? this.#finish(call, batch, refusal as Failure));
  }

  async #send(call: RunningCall, batch: Batch, window: Fitted): ReturnType<QueuedRequest["send"]> {
    const { scope, watched } = call;
    try {
      // While the request waited, the model may have begun to think, failed or crashed.
      const refusal = this.#deferral(call) ?? watched.refusal();
      if (refusal) {
        batch.answers = this.#finish(call, batch, refusal);
        return "unsent";
      }
      await startProvider(this.#provider, this.#reporter, scope);
      const options = { ...call, questions: batch.questions, window, callScope: scope };
      batch.request ??= new RetryingRequest(this.#provider, this.#reporter, options);
      const ended = watched.sending();
      await batch.request.send();
      const { failure, hasAnswers, timeMs, extraMs } = batch.request;
      const outlastedOneTimeLimit = timeMs >= this.settings().timeLimitMs + extraMs;
      ended({
        failure,
        hasAnswers,
        stoppedByHost: !!failure && failure === scope.failure,
        outlastedOneTimeLimit,
      });
      if (!(failure && isThrottle(failure))) batch.answers = this.#finish(call, batch, failure as Failure);
      return failure;
    } catch (error) {
      batch.answers = this.#refuse(call, batch.questions, this.#failureBeforeSend(call, error));
      return "unsent";
    }
  }

  /** What came of a batch's request, or `refusal` if it was never sent. */
  #finish(call: Call, { questions, request }: Batch, refusal: Failure): Answer[] {
    return request
      ? this.#announce(call, questions, request.finish(this.settings()))
      : this.#refuse(call, questions, refusal);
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
    const refusal = this.#breaker.refusal();
    if (refusal) return unavailable(refusal);
    return this.#attempt<Availability>(undefined, unavailable, async (scope) => {
      this.#provider.settings();
      await this.#checkWithin(CHECK_LIMIT_MS, scope);
      return { available: true };
    });
  }

  async test(signal?: AbortSignal): Promise<TestReport> {
    const resumePreReading = this.#preReader.pause({ state: SAMPLE.state, questions: [] });
    const failed = (failure: Failure): TestReport => failedTest(this.id, failure);
    const report = await this.#attempt(signal, failed, async (scope) => {
      let testing: Promise<TestReport> | undefined;
      const send = async (): Promise<"unsent"> => {
        testing = selfTest(this.#provider, this.#reporter, scope);
        await testing.catch(() => {});
        // A cold start or a throttle is for the report, and not for the queue to learn from.
        return "unsent";
      };
      const refusal = await this.#scheduler.run({
        requests: [{ statements: 1, size: 1, limitMs: Number.POSITIVE_INFINITY, send }],
        scope,
        chat: [],
      });
      return testing ?? failed(refusal as Failure);
    });
    resumePreReading();
    if (report.ok) this.#breaker.reset();
    return report;
  }

  async prepare(draft: DraftCall): Promise<void> {
    const { prepare, start } = this.#provider;
    const isOpen = this.#breaker.refusal(chatMarks(draft.state, draft.chatId));
    if (this.settings().billed || isOpen || !(prepare || start)) return;
    await this.#preReader.add(draft, this.#newScope(draft.signal));
  }

  retire(): void {
    this.#retiring.abort();
  }

  /** What is under way is cancelled first, since it would load the model again. */
  async dispose(): Promise<void> {
    this.retire();
    await this.#attempt<unknown>(
      undefined,
      () => {},
      async () => this.#provider.dispose?.(),
    );
  }

  #newScope(signal: AbortSignal | undefined): Scope {
    return new Scope(signal, this.#clientClosed, this.#retiring.signal);
  }

  #deferral({ phase }: Call): Failure | undefined {
    return isDeferred(phase, this.settings()) ? DEFERRED : undefined;
  }

  #failureBeforeSend({ scope, watched }: RunningCall, error: unknown): Failure {
    const failure = this.#reporter.toSafeError(this.id, error);
    if (!scope.failure) watched.failedBeforeSend(failure);
    return failure;
  }

  #refuse(call: Call, questions: readonly Question[], failure: Failure): Answer[] {
    const answers = questions.map((question) => unanswered(question, failure, this.id));
    return this.#announce(call, questions, answers);
  }

  #announce({ id: callId, keys }: Call, questions: readonly Question[], answers: Answer[]): Answer[] {
    for (const [index, answer] of answers.entries()) {
      const question = questions[index] as Question;
      const key = keys?.get(question);
      this.#reporter.emit("answer", { answer, callId, ...(key !== undefined && { key }) });
      this.#reporter.debug({
        type: "answer",
        provider: this.id,
        question,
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

function orElse<T>(read: () => T, fallback: T): T {
  try {
    return read();
  } catch {
    return fallback;
  }
}
