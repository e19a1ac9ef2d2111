import { ProviderError } from "../policy/provider-error";
import { retryDelay } from "../policy/retry";
import { Scope } from "../policy/scope";
import { toAnswer } from "../policy/to-answer";
import type {
  DecisionProvider,
  ProviderRequest,
  ProviderResult,
  ProviderSettings,
  Usage,
} from "../provider/contract";
import { type Answer, unanswered } from "../questions/answer";
import { statementCount } from "../questions/question";
import { isFailure } from "../questions/reason";
import { isObject } from "../validation/is-object";
import { type Fitted, isCut } from "../window/fit";
import { fitWindow } from "./before-request";
import type { Call } from "./dispatcher";
import { callSafely, type Reporter } from "./events";

export interface RequestOptions
  extends Pick<Call, "id" | "state" | "questions" | "threshold" | "phase" | "onRequest"> {
  /** As much of `state` as fits. */
  readonly window: Fitted;
  /** Set for `client.test()`, which waits this long whatever the time limit. */
  readonly testWaitMs?: number;
  /** The call that the request is part of. */
  readonly callScope: Scope;
}

const MAX_MODEL_NAME_LENGTH = 200;

/** One request to a provider: its time limit, its retries, and the answers that come of it. */
export class RetryingRequest {
  /** What ended the last `send()` early, if anything did. */
  failure: ProviderError | undefined;
  /** Spent in `send()`. */
  timeMs = 0;
  /** The time that the provider added for itself. */
  extraMs = 0;
  readonly #provider: DecisionProvider;
  readonly #reporter: Reporter;
  readonly #options: RequestOptions;
  readonly #results = new Map<number, ProviderResult>();
  readonly #usage: { -readonly [Key in keyof Usage]: number } = {};
  #window: Fitted;
  #model: string | undefined;

  constructor(provider: DecisionProvider, reporter: Reporter, options: RequestOptions) {
    this.#provider = provider;
    this.#reporter = reporter;
    this.#options = options;
    this.#window = options.window;
    this.#model = provider.model;
  }

  get hasAnswers(): boolean {
    return [...this.#results.values()].some((result) => !isFailure(result));
  }

  /** Asks what is still open. After a throttle it may be called again, with a time limit anew. */
  async send(): Promise<void> {
    const { questions, testWaitMs, callScope } = this.#options;
    const limitMs = testWaitMs ?? this.#provider.settings().timeLimitMs * statementCount(questions);
    const startedAt = performance.now();
    const scope = new Scope(callScope.signal).limit(limitMs, {
      reason: "timeout",
      message: `No answer within ${limitMs} ms. Warm the model up with ready(), raise the provider's timeLimitMs, or use a faster model.`,
    });
    this.failure = await this.#sendWithRetries(scope);
    scope.release();
    this.timeMs += performance.now() - startedAt;
  }

  /** Reports the request, and gives an answer for each question. */
  finish(settings: ProviderSettings): Answer[] {
    const { failure, timeMs } = this;
    const { state, questions, threshold = settings.threshold, onRequest } = this.#options;
    const origin = { provider: this.#provider.id, model: this.#model, timeMs };
    const event = {
      callId: this.#options.id,
      ...origin,
      questions: questions.length,
      stateTokens: this.#window.tokens,
      usage: { ...this.#usage },
      ...(failure && { failure: { reason: failure.reason, message: failure.message } }),
    };
    this.#reporter.emit("request", event);
    if (onRequest) callSafely(onRequest, event);
    const { inputTokens, cachedTokens = 0 } = this.#usage;
    const rules = {
      ...origin,
      threshold,
      profile: settings.profile,
      truncated: isCut(state, this.#window.state) || undefined,
      tokens:
        inputTokens === undefined ? undefined : Math.round((inputTokens - cachedTokens) / questions.length),
    };
    return questions.map((question, index) => {
      const result = this.#results.get(index) ?? failure;
      return result && isFailure(result)
        ? unanswered(question, result, origin.provider)
        : toAnswer(question, result, rules);
    });
  }

  async #sendWithRetries(scope: Scope): Promise<ProviderError | undefined> {
    let last: ProviderError | undefined;
    for (let retries = 0, delay: number | undefined = 0; delay !== undefined; retries++) {
      try {
        if (delay > 0) await scope.sleep(delay);
        if (last?.tokenBudget !== undefined)
          this.#window = await fitWindow(this.#provider, this.#window.state, scope, last.tokenBudget);
        await this.#attempt(scope);
        return undefined;
      } catch (error) {
        // A retry that runs out of time says less than the failure that caused it.
        if (scope.failure)
          return scope.failure.reason === "timeout" ? (last ?? scope.failure) : scope.failure;
        last = this.#reporter.toSafeError(this.#provider.id, error);
        delay = retryDelay(last, retries, Math.min(scope.remainingMs, this.#options.callScope.remainingMs));
      }
    }
    return last;
  }

  async #attempt(scope: Scope): Promise<void> {
    const [provider, reporter] = [this.#provider, this.#reporter];
    const open = [...this.#options.questions.entries()].filter(([index]) => !this.#results.has(index));
    if (open.length === 0) return;
    const questions = open.map(([, question]) => question);
    const { state, tokens } = this.#window;
    const request: ProviderRequest = {
      ...reporter.contextFor(provider.id, scope.signal),
      state,
      stateTokens: tokens,
      questions,
      isTest: this.#options.testWaitMs !== undefined,
      phase: this.#options.phase,
      settle: (index, result) => {
        const place = open[index]?.[0];
        if (place !== undefined && isObject(result) && !this.#results.has(place))
          this.#results.set(place, result);
      },
      extendTimeLimit: (ms) => {
        this.extraMs += ms;
        scope.extend(ms);
      },
      addUsage: (usage) => this.#addUsage(usage),
      reportModel: (name) => {
        this.#model = name.slice(0, MAX_MODEL_NAME_LENGTH);
      },
      debug: (reply) => reporter.debug({ type: "reply", provider: provider.id, reply }),
    };
    reporter.debug({ type: "request", provider: provider.id, state, questions });
    const results = await scope.run(() => provider.answer(request));
    if (!Array.isArray(results))
      throw new ProviderError("invalid_response", "The provider's answer() must return an array.");
    for (const [index, result] of results.entries()) request.settle(index, result);
  }

  #addUsage(usage: Usage): void {
    for (const key of ["inputTokens", "cachedTokens", "outputTokens", "costUsd"] as const) {
      const amount = usage[key];
      if (typeof amount === "number") this.#usage[key] = (this.#usage[key] ?? 0) + amount;
    }
  }
}
